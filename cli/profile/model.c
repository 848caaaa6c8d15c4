#include "profile/model.h"

typedef struct {
	model *model;
	unsigned types;
} model_job;

void model_add(model *into, const profile_sample *sample, unsigned types)
{
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		if (sample->values[type] && (types & MODEL_TYPE(type))) {
			*ARRAY_AT(into->self[type], sample->stack) += sample->values[type];
		}
	}
}

static void on_sample(void *context, const profile_sample *sample)
{
	model_job *job = context;
	model_add(job->model, sample, job->types);
}

bool model_read(model *into, profile *p, const query *what, unsigned types)
{
	return query_read(what, p, &(profile_visitor){.context = &(model_job){into, types}, .sample = on_sample});
}

void model_free(model *of)
{
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		ARRAY_FREE(of->self[type]);
	}
}

int64_t *model_inclusive(const model *of, const profile *p, profile_type type)
{
	int64_t *totals = memory_alloc(p->stacks.count, sizeof(*totals));
	for (stack_id stack = (stack_id) p->stacks.count - 1; stack; stack--) {
		totals[stack] += model_self(of, type, stack);
		totals[profile_stack_parent(p, stack)] += totals[stack];
	}
	return totals;
}
