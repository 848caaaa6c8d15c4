#include "archive/encoder.h"

#include "read/cursor.h"
#include "read/known_name.h"
#include "util/varint.h"

void encoder_numbers(buffer *body, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		varint_add(body, numbers[i]);
	}
}

void encoder_append(buffer *records, unsigned kind, buffer *body)
{
	ENCODE(records, kind, body->length);
	buffer_add(records, body->data, body->length);
	buffer_free(body);
}

void encoder_record(encoder *e, int section, unsigned kind, buffer *body)
{
	encoder_append(&e->sections[section], kind, body);
}

static uint64_t define(encoder *e, numbering *known, uint32_t id, int section, unsigned kind, buffer *body)
{
	encoder_record(e, section, kind, body);
	return numbering_add(known, id);
}

uint64_t encoder_string(encoder *e, string_id id)
{
	uint64_t local = numbering_get(&e->strings, id);
	if (local || !id) {
		return local;
	}
	buffer body = {0};
	buffer_add_text(&body, profile_string(e->p, id));
	return define(e, &e->strings, id, SECTION_STRINGS, SONDE_RECORD_STRING, &body);
}

static void add_strings(encoder *e, buffer *body, const string_id *ids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		varint_add(body, encoder_string(e, ids[i]));
	}
}

static const recorded_name *name_of(const profile *p, function_id id)
{
	uint32_t place = profile_function_at(p, id)->recorded_name;
	return place ? p->recorded_names.entries.items[place - 1].bytes : NULL;
}

static uint64_t local_function(encoder *e, function_id id)
{
	uint64_t local = numbering_get(&e->functions, id);
	if (local) {
		return local;
	}
	const profile_function *function = profile_function_at(e->p, id);
	const recorded_name *name = name_of(e->p, id);
	buffer body = {0};
	varint_add(&body, function->kind);
	add_strings(e, &body, (string_id[]){function->class_name, function->short_name, function->file}, 3);
	ENCODE(&body, function->line, encoder_string(e, function->extension));
	if (name) {
		add_strings(e, &body, (string_id[]){name->known.argument, name->known.template, name->known.template_file}, 3);
		ENCODE(&body, name->known.template_line, name->known.checksum);
	}
	return define(e, &e->functions, id, SECTION_FUNCTIONS, SONDE_RECORD_FUNCTION, &body);
}

static uint64_t local_location(encoder *e, frame_id id)
{
	uint64_t local = numbering_get(&e->frames, id);
	if (local) {
		return local;
	}
	const profile_frame *frame = profile_frame_at(e->p, id);
	const recorded_name *name = name_of(e->p, frame->function);
	buffer body = {0};
	ENCODE(&body, local_function(e, frame->function), frame->line);
	if (name && name->known.template) {
		varint_add(&body, name->line);
	}
	return define(e, &e->frames, id, SECTION_LOCATIONS, SONDE_RECORD_LOCATION, &body);
}

/* A frame's function is four dependent loads away. Taken a step at a time for all frames, their cache misses overlap.
 */
static void prefetch_frames(const profile *p, const stack_id *stacks, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(&p->frames.entries.items[p->stacks.items[stacks[i]].frame]);
	}
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(profile_stack_leaf(p, stacks[i]));
	}
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(&p->functions.entries.items[profile_stack_leaf(p, stacks[i])->function]);
	}
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(&profile_function_at(p, profile_stack_leaf(p, stacks[i])->function)->recorded_name);
	}
}

uint64_t encoder_stack(encoder *e, stack_id id)
{
	stack_id missing[SONDE_DEPTH_MAX];
	size_t count = 0;
	uint64_t local = 0;
	for (; id && !(local = numbering_get(&e->stacks, id)); id = profile_stack_parent(e->p, id)) {
		missing[count++] = id;
	}
	if (!count) {
		return local;
	}
	prefetch_frames(e->p, missing, count);
	buffer body = {0};
	varint_add(&body, local);
	while (count--) {
		varint_add(&body, local_location(e, e->p->stacks.items[missing[count]].frame));
		numbering_add(&e->stacks, missing[count]);
	}
	encoder_record(e, SECTION_STACKS, SONDE_RECORD_STACK, &body);
	return e->stacks.count;
}

uint64_t encoder_operation(encoder *e, operation_id id)
{
	uint64_t local = numbering_get(&e->operations, id);
	if (local || !id) {
		return local;
	}
	const profile_operation *operation = profile_operation_at(e->p, id);
	buffer body = {0};
	varint_add(&body, operation->kind);
	add_strings(e, &body, (string_id[]){operation->text, operation->target}, 2);
	return define(e, &e->operations, id, SECTION_OTHERS, SONDE_RECORD_OPERATION, &body);
}

size_t encoder_size(const encoder *e)
{
	size_t size = 0;
	for (int section = 0; section < SECTIONS; section++) {
		size += e->sections[section].length;
	}
	return size;
}

buffer encoder_finish(encoder *e)
{
	buffer all = {0};
	for (int section = 0; section < SECTIONS; section++) {
		buffer_add(&all, e->sections[section].data, e->sections[section].length);
		buffer_free(&e->sections[section]);
	}
	numbering *tables[] = {&e->strings, &e->functions, &e->frames, &e->stacks, &e->operations};
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		numbering_free(tables[i]);
	}
	return all;
}

uint64_t encoder_amount(int64_t amount)
{
	return (uint64_t) MIN(amount, CURSOR_AMOUNT_MAX);
}

uint64_t encoder_duration(int64_t duration)
{
	return (uint64_t) MIN(duration / NS_PER_US, CURSOR_MICROSECONDS_MAX);
}

uint64_t encoder_offset(int64_t offset)
{
	return offset < 0 ? 2 * MAX(encoder_duration(-offset), 1) - 1 : 2 * encoder_duration(offset);
}
