/* Totals by stack, for the verbs that need no more than that. */
#ifndef SONDE_PROFILE_MODEL_H
#define SONDE_PROFILE_MODEL_H

#include "profile/query.h"

/* A zeroed model is empty. */
typedef struct {
	ARRAY(int64_t) self[TYPE_COUNT]; /* by stack id; may be shorter than the profile's stacks */
} model;

#define MODEL_ALL_TYPES ((1U << TYPE_COUNT) - 1)
#define MODEL_TYPE(type) (1U << (type))

/* query_read, keeping the types in the mask: each costs 8 bytes a stack. */
bool model_read(model *into, profile *p, const query *what, unsigned types);
/* For a visitor of one's own. */
void model_add(model *into, const profile_sample *sample, unsigned types);
void model_free(model *of);

static inline int64_t model_self(const model *of, profile_type type, stack_id stack)
{
	return stack < of->self[type].count ? of->self[type].items[stack] : 0;
}

/* Each stack's value with all that it calls, by stack id; item 0 is the total. The caller frees it. */
int64_t *model_inclusive(const model *of, const profile *p, profile_type type);

#endif
