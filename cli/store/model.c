#include "store/model.h"

typedef struct {
	model *model;
	unsigned types;
} model_job;

void model_finish(model *of)
{
	for (size_t i = 0; i < of->batched; i++) {
		*ARRAY_AT(of->self[of->batch[i].type], of->batch[i].stack) += of->batch[i].value;
	}
	of->batched = 0;
}

static void add_value(model *into, const profile_sample *sample, profile_type type, unsigned types)
{
	into->batch[into->batched].type = type;
	into->batch[into->batched].stack = sample->stack;
	into->batch[into->batched].value = sample->values[type];
	into->batched += (sample->values[type] != 0) & (types >> type);
}

void model_add(model *into, const profile_sample *sample, unsigned types)
{
	if (into->batched + 2 > MODEL_BATCH_SIZE) {
		model_finish(into);
	}
	profile_type_pair own = sample_types(sample->kind);
	add_value(into, sample, own.first, types);
	add_value(into, sample, own.second, types & ~MODEL_TYPE(own.first));
}

static void on_sample(void *context, const profile_sample *sample)
{
	model_job *job = context;
	model_add(job->model, sample, job->types);
}

bool model_read(model *into, profile *p, const query *what, unsigned types)
{
	model_job job = {.model = into, .types = types};
	bool read = query_read(what, p, &(profile_visitor){.context = &job, .sample = on_sample});
	model_finish(into);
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
