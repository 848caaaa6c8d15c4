/* Joins two profiles. */
#include "store/profile.h"

#include <string.h>

static void merge_code(profile *into, const profile *from, profile_ids *ids)
{
	for (size_t id = 0; id < from->strings.entries.count; id++) {
		const intern_entry *text = &from->strings.entries.items[id];
		ids->strings[id] = intern_add(&into->strings, text->bytes, text->length);
	}
	for (function_id id = 0; id < profile_function_count(from); id++) {
		ids->functions[id] = profile_copy_function(into, from, id);
	}
	for (frame_id id = 0; id < from->frames.entries.count; id++) {
		const profile_frame *frame = profile_frame_at(from, id);
		ids->frames[id] = profile_add_frame(into, ids->functions[frame->function], frame->line);
	}
	for (stack_id id = 1; id < from->stacks.count; id++) {
		const profile_stack *stack = &from->stacks.items[id];
		ids->stacks[id] = profile_add_stack(into, ids->stacks[stack->parent], ids->frames[stack->frame]);
	}
}

static void merge_labels(profile *into, const profile *from, profile_ids *ids)
{
	ARRAY(profile_label) set = {0};
	for (labels_id id = 0; id < from->label_sets.entries.count; id++, set.count = 0) {
		profile_labels labels = profile_labels_at(from, id);
		ARRAY_EACH (label, labels) {
			ARRAY_PUSH(set, (profile_label){ids->strings[label->key], ids->strings[label->value]});
		}
		ids->labels[id] = profile_add_labels(into, 0, set.items, set.count);
	}
	ARRAY_FREE(set);
}

static void merge_operations(profile *into, const profile *from, profile_ids *ids)
{
	for (operation_id id = 0; id < from->operations.entries.count; id++) {
		const profile_operation *each = profile_operation_at(from, id);
		ids->operations[id] = profile_add_operation(
			into, &(profile_operation){each->kind, ids->strings[each->text], ids->strings[each->target]});
	}
}

static void merge_counts(ranking *into, const ranking *from, const profile_ids *ids)
{
	ARRAY_EACH (row, from->rows) {
		sum_add(&ranking_at(into, ids->strings[row->key])->self, row->self);
	}
}

static void merge_summary(profile_summary *into, const profile_summary *from, const profile_ids *ids)
{
	for (unsigned kind = 0; kind < KINDS; kind++) {
		for (size_t value = 0; value < 2; value++) {
			sum_add(&into->sums[kind][value], from->sums[kind][value]);
			into->observations[kind][value] += from->observations[kind][value];
		}
		weights_add(&into->weights[kind], &from->weights[kind]);
		into->thinning[kind] += from->thinning[kind];
	}
	time_span_merge(&into->span, from->span);
	merge_counts(&into->counters, &from->counters, ids);
	merge_counts(&into->problems, &from->problems, ids);
}

function_id profile_copy_function(profile *into, const profile *from, function_id id)
{
	profile_function copy = *profile_function_at(from, id);
	string_id *texts[] = {&copy.name, &copy.class_name, &copy.short_name, &copy.file, &copy.extension, &copy.plain_name,
		&copy.compiled_file};
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		const char *text = profile_string(from, *texts[i]);
		*texts[i] = intern_add(&into->strings, text, strlen(text));
	}
	return profile_add_function(into, &copy);
}

profile_ids profile_merge(profile *into, profile *from)
{
	profile_ids ids = {
		.strings = memory_alloc(from->strings.entries.count, sizeof(uint32_t)),
		.functions = memory_alloc(from->functions.entries.count, sizeof(uint32_t)),
		.frames = memory_alloc(from->frames.entries.count, sizeof(uint32_t)),
		.stacks = memory_alloc(from->stacks.count, sizeof(uint32_t)),
		.labels = memory_alloc(from->label_sets.entries.count, sizeof(uint32_t)),
		.operations = memory_alloc(from->operations.entries.count, sizeof(uint32_t)),
	};
	merge_code(into, from, &ids);
	merge_labels(into, from, &ids);
	merge_operations(into, from, &ids);
	merge_summary(&into->summary, &from->summary, &ids);
	into->hides_templates |= from->hides_templates;
	uint32_t processes = profile_process_count(into);
	ARRAY_EACH (segment, from->segments) {
		(*segment)->process += processes;
		(*segment)->meta = ids.labels[(*segment)->meta];
		(*segment)->labels = ids.labels[(*segment)->labels];
	}
	ARRAY_MOVE(into->segments, from->segments);
	return ids;
}

void profile_ids_free(profile_ids *ids)
{
	free(ids->strings);
	free(ids->functions);
	free(ids->frames);
	free(ids->stacks);
	free(ids->labels);
	free(ids->operations);
}
