#include "profile/model.h"

#define BATCH_SIZE 256

/* Each addition misses the cache. Made in batches, the misses overlap. */
typedef struct {
	model *model;
	unsigned types;
	size_t count;
	struct {
		profile_type type;
		stack_id stack;
		int64_t value;
	} batch[BATCH_SIZE];
} model_job;

void model_add(model *into, const profile_sample *sample, unsigned types)
{
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		if (sample->values[type] && (types & MODEL_TYPE(type))) {
			*ARRAY_AT(into->self[type], sample->stack) += sample->values[type];
		}
	}
}

static void add_batch(model_job *job)
{
	for (size_t i = 0; i < job->count; i++) {
		*ARRAY_AT(job->model->self[job->batch[i].type], job->batch[i].stack) += job->batch[i].value;
	}
	job->count = 0;
}

static void on_sample(void *context, const profile_sample *sample)
{
	model_job *job = context;
	if (job->count + TYPE_COUNT > BATCH_SIZE) {
		add_batch(job);
	}
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		if (sample->values[type] && (job->types & MODEL_TYPE(type))) {
			job->batch[job->count].type = type;
			job->batch[job->count].stack = sample->stack;
			job->batch[job->count++].value = sample->values[type];
		}
	}
}

bool model_read(model *into, profile *p, const query *what, unsigned types)
{
	model_job job = {.model = into, .types = types};
	bool read = query_read(what, p, &(profile_visitor){.context = &job, .sample = on_sample});
	add_batch(&job);
	return read;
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
