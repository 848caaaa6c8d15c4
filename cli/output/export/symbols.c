#include "output/export/symbols.h"

#include <string.h>

#include "output/export/protobuf.h"

#define STRING_OVERHEAD 3
#define ENTRY_SIZE 20

#define LOCATION_SIZE_MAX 5

/* The stack that was written last, by depth. The next one usually shares all but a few frames with it. */
struct symbols_path {
	size_t depth;
	stack_id stacks[SONDE_DEPTH_MAX + 1];
	uint32_t sizes[SONDE_DEPTH_MAX + 1];
	uint8_t encoded[SONDE_DEPTH_MAX * LOCATION_SIZE_MAX]; /* filled from its end, since the leaf goes first */
};

void symbols_init(symbols *table, profile *p, symbols_style style)
{
	*table = (symbols){.profile = p, .style = style, .last = memory_alloc(1, sizeof(struct symbols_path))};
	table->style.max_depth = style.max_depth ? style.max_depth : SONDE_DEPTH_MAX;
	symbols_text(table, "");
	ARRAY_PUSH(table->functions, (symbols_function){0});
	ARRAY_PUSH(table->locations, (symbols_location){0});
}

uint32_t symbols_text(symbols *table, const char *text)
{
	size_t known = table->strings.entries.count, length = strlen(text);
	uint32_t id = intern_add(&table->strings, text, length);
	table->size += id == known ? length + STRING_OVERHEAD : 0;
	return id;
}

uint32_t symbols_string(symbols *table, string_id id)
{
	uint32_t *known = ARRAY_AT(table->by_string, id);
	if (!*known) {
		*known = symbols_text(table, profile_string(table->profile, id));
	}
	return *known;
}

static uint32_t function_name(symbols *table, const profile_function *function)
{
	if (!table->style.name) {
		return symbols_string(table, function->name);
	}
	buffer name = {0};
	table->style.name(&name, table->profile, function);
	uint32_t id = symbols_text(table, buffer_text(&name));
	buffer_free(&name);
	return id;
}

static uint32_t add_function(symbols *table, function_id id)
{
	uint32_t *known = ARRAY_AT(table->by_function, id);
	if (!*known) {
		const profile_function *function = profile_function_at(table->profile, id);
		symbols_function entry = {function_name(table, function), 0, function->line};
		entry.file = symbols_string(table, function->file);
		*known = (uint32_t) table->functions.count;
		ARRAY_PUSH(table->functions, entry);
		table->size += ENTRY_SIZE;
	}
	return *known;
}

static uint32_t add_location(symbols *table, frame_id id)
{
	uint32_t *known = ARRAY_AT(table->by_frame, id);
	if (!*known) {
		const profile_frame *frame = profile_frame_at(table->profile, id);
		symbols_location entry = {add_function(table, frame->function), frame->line};
		*known = (uint32_t) table->locations.count;
		ARRAY_PUSH(table->locations, entry);
		table->size += ENTRY_SIZE;
	}
	return *known;
}

static void write_cut_stack(symbols *table, buffer *to, int field, stack_id stack)
{
	frame_id frames[SONDE_DEPTH_MAX];
	size_t depth = profile_stack_frames(table->profile, stack, frames);
	size_t most = table->style.max_depth, roots = table->style.root_frames, leaves = most - roots - 1;
	frames[roots] = profile_add_marker(table->profile, SONDE_MARKER_TRUNCATED);
	memmove(frames + roots + 1, frames + depth - leaves, leaves * sizeof(frame_id));
	size_t packed = protobuf_begin(to, field);
	while (most--) {
		varint_add(to, add_location(table, frames[most]));
	}
	protobuf_end(to, packed);
}

void symbols_write_stack(symbols *table, buffer *to, int field, stack_id stack)
{
	struct symbols_path *path = table->last;
	stack_id added[SONDE_DEPTH_MAX];
	size_t count = 0;
	/* Ids fall towards the root, so the higher of the two is not shared. */
	for (stack_id id = stack; id != path->stacks[path->depth] && count < SONDE_DEPTH_MAX;) {
		if (id > path->stacks[path->depth]) {
			added[count++] = id;
			id = profile_stack_parent(table->profile, id);
		} else {
			path->depth--;
		}
	}
	if (path->depth + count > table->style.max_depth) {
		write_cut_stack(table, to, field, stack);
		return;
	}
	uint8_t *end = path->encoded + sizeof(path->encoded);
	while (count--) {
		uint8_t bytes[VARINT_SIZE_MAX];
		size_t length = varint_encode(bytes, add_location(table, table->profile->stacks.items[added[count]].frame));
		uint32_t size = path->sizes[path->depth++] + (uint32_t) length;
		path->stacks[path->depth] = added[count];
		path->sizes[path->depth] = size;
		memcpy(end - size, bytes, length);
	}
	protobuf_bytes(to, field, end - path->sizes[path->depth], path->sizes[path->depth]);
}

void symbols_write_strings(const symbols *table, buffer *to, int field)
{
	for (size_t i = 0; i < table->strings.entries.count; i++) {
		const intern_entry *entry = &table->strings.entries.items[i];
		protobuf_bytes(to, field, entry->bytes, entry->length);
	}
}

void symbols_write_value_type(symbols *table, buffer *to, int field, const char *type, const char *unit)
{
	size_t message = protobuf_begin(to, field);
	protobuf_integer(to, 1, symbols_text(table, type));
	protobuf_integer(to, 2, symbols_text(table, unit));
	protobuf_end(to, message);
}

void symbols_free(symbols *table)
{
	intern_free(&table->strings);
	ARRAY_FREE(table->functions);
	ARRAY_FREE(table->locations);
	ARRAY_FREE(table->by_string);
	ARRAY_FREE(table->by_function);
	ARRAY_FREE(table->by_frame);
	free(table->last);
}
