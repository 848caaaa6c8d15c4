/* Totals by stack, for the verbs that need no more than that. */
#ifndef SONDE_STORE_MODEL_H
#define SONDE_STORE_MODEL_H

#include "read/query.h"

#define MODEL_BATCH_SIZE 256

/* A zeroed model is empty. */
typedef struct {
	ARRAY(int64_t) self[TYPE_COUNT]; /* by stack id; may be shorter than the profile's stacks */
	/* Each addition misses the cache. Made in batches, the misses overlap. */
	struct {
		profile_type type;
		stack_id stack;
		int64_t value;
	} batch[MODEL_BATCH_SIZE];
	size_t batched;
} model;

#define MODEL_TYPE(type) (1U << (type))

/* query_read, keeping the types in the mask: each costs 8 bytes a stack. */
bool model_read(model *into, profile *p, const query *what, unsigned types);
/* For a visitor of one's own. The totals are complete only after model_finish. */
void model_add(model *into, const profile_sample *sample, unsigned types);
void model_finish(model *of);
void model_free(model *of);

static inline int64_t model_self(const model *of, profile_type type, stack_id stack)
{
	return stack < of->self[type].count ? of->self[type].items[stack] : 0;
}

/* Each stack's value with all that it calls, by stack id; item 0 is the total. The caller frees it. */
int64_t *model_inclusive(const model *of, const profile *p, profile_type type);

#endif
