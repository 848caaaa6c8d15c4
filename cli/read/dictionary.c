#include "read/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* `first` is well mixed already, so one round will do. */
static inline uint64_t combine(uint64_t first, uint64_t second)
{
	uint64_t mixed = (first + second + 1) * UINT64_C(0x9E3779B97F4A7C15);
	return mixed ^ (mixed >> 32);
}

void dictionary_reset(dictionary *d, profile *p, bool stored)
{
	d->stored = stored;
	d->has_templates = false;
	if (!d->profile) {
		d->profile = p;
		d->endpoint_key = profile_add_string(p, "endpoint");
	}
	buffer_truncate(&d->text, 0);
	d->strings.count = d->functions.count = d->locations.count = d->stacks.count = d->labels.count = 0;
	d->function_hashes.count = d->location_hashes.count = d->pairs.count = d->operations.count = 0;
	ARRAY_PUSH(d->strings, (local_string){0});
	ARRAY_PUSH(d->functions, (local_function){0});
	ARRAY_PUSH(d->locations, (local_location){0});
	ARRAY_PUSH(d->function_hashes, 0);
	ARRAY_PUSH(d->location_hashes, 0);
	ARRAY_PUSH(d->stacks, (local_stack){0});
	ARRAY_PUSH(d->labels, (local_labels){0});
	ARRAY_PUSH(d->operations, (local_operation){0});
	d->stacks.count = d->stackless ? UINT32_MAX : d->stacks.count;
}

void dictionary_free(dictionary *d)
{
	map_free(&d->stacks_by_hash);
	map_free(&d->frames_by_hash);
	map_free(&d->functions_by_hash);
	buffer_free(&d->text);
	ARRAY_FREE(d->strings);
	ARRAY_FREE(d->functions);
	ARRAY_FREE(d->locations);
	ARRAY_FREE(d->function_hashes);
	ARRAY_FREE(d->location_hashes);
	ARRAY_FREE(d->stacks);
	ARRAY_FREE(d->labels);
	ARRAY_FREE(d->pairs);
	ARRAY_FREE(d->operations);
}

static void define_string(dictionary *d, cursor *body)
{
	size_t length = cursor_left(body);
	if (length > SONDE_STRING_MAX && !d->stored) {
		cursor_fail(body);
		return;
	}
	ARRAY_PUSH(d->strings, (local_string){.offset = d->text.length, .length = (uint32_t) length});
	buffer_add(&d->text, body->at, length);
}

static uint64_t string_hash(dictionary *d, uint32_t local)
{
	local_string *string = &d->strings.items[local];
	if (!string->hash && string->length) {
		string->hash = XXH3_64bits(d->text.data + string->offset, string->length);
	}
	return string->hash;
}

static known_name read_known_name(dictionary *d, cursor *body)
{
	known_name known = {0};
	if (cursor_left(body)) {
		known.argument = DICTIONARY_REFERENCE(body, d->strings);
		known.template = DICTIONARY_REFERENCE(body, d->strings);
		known.template_file = DICTIONARY_REFERENCE(body, d->strings);
		known.template_line = (uint32_t) cursor_at_most(body, UINT32_MAX);
		known.checksum = (uint32_t) cursor_at_most(body, UINT32_MAX);
	}
	d->profile->hides_templates |= known.template && !d->profile->known_names;
	return d->profile->known_names || d->profile->verbatim ? known : (known_name){0};
}

static void define_function(dictionary *d, cursor *body)
{
	profile_function fields = {0};
	uint64_t kind = cursor_number(body);
	fields.kind = kind <= SONDE_FUNCTION_CLASS ? (sonde_function_kind) kind : SONDE_FUNCTION_USER;
	fields.class_name = DICTIONARY_REFERENCE(body, d->strings);
	fields.short_name = DICTIONARY_REFERENCE(body, d->strings);
	fields.file = DICTIONARY_REFERENCE(body, d->strings);
	fields.line = (uint32_t) cursor_at_most(body, UINT32_MAX);
	fields.extension = DICTIONARY_REFERENCE(body, d->strings);
	uint64_t content[] = {string_hash(d, fields.class_name), string_hash(d, fields.short_name),
		string_hash(d, fields.file), string_hash(d, fields.extension), fields.line, fields.kind};
	uint64_t hash = XXH3_64bits(content, sizeof(content));
	known_name known = read_known_name(d, body);
	if (known.argument || known.template) {
		uint64_t more[] = {hash, string_hash(d, known.argument), string_hash(d, known.template),
			string_hash(d, known.template_file), known.template_line, known.checksum};
		hash = XXH3_64bits(more, sizeof(more));
	}
	d->has_templates |= known.template != 0;
	ARRAY_PUSH(d->functions, (local_function){fields, known});
	ARRAY_PUSH(d->function_hashes, hash);
}

static void define_location(dictionary *d, cursor *body)
{
	local_location location = {.function = DICTIONARY_REFERENCE(body, d->functions)};
	location.line = (uint32_t) cursor_at_most(body, UINT32_MAX);
	uint32_t template_line = cursor_left(body) ? (uint32_t) cursor_at_most(body, UINT32_MAX) : 0;
	if (d->has_templates && d->functions.items[location.function].known.template) {
		*(d->profile->verbatim ? &location.template_line : &location.line) = template_line;
	}
	ARRAY_PUSH(d->locations, location);
	ARRAY_PUSH(d->location_hashes,
		combine(d->function_hashes.items[location.function], MAP_KEY(location.template_line, location.line)));
}

/* Most of a recording's bytes come through here. The parent is seldom in the cache, so it is read last. */
static void define_stacks(dictionary *d, cursor *body)
{
	uint32_t parent = DICTIONARY_REFERENCE(body, d->stacks);
	__builtin_prefetch(&d->stacks.items[parent].hash);
	__builtin_prefetch(&d->stacks.items[parent].depth);
	uint32_t locations[SONDE_DEPTH_MAX];
	size_t count = 0;
	cursor rest = *body; /* a local copy can stay in registers */
	for (; cursor_left(&rest) && count < SONDE_DEPTH_MAX; count++) {
		locations[count] = DICTIONARY_REFERENCE(&rest, d->locations);
		__builtin_prefetch(&d->location_hashes.items[locations[count]]);
	}
	size_t next = d->stacks.count;
	uint64_t hash = d->stacks.items[parent].hash;
	uint32_t depth = d->stacks.items[parent].depth;
	if (rest.bad || cursor_left(&rest) || depth + count > SONDE_DEPTH_MAX || next + count > UINT32_MAX) {
		cursor_fail(body);
		return;
	}
	ARRAY_RESERVE(d->stacks, next + count);
	for (size_t i = 0; i < count; i++) {
		hash = combine(hash, d->location_hashes.items[locations[i]]);
		d->stacks.items[next] = (local_stack){hash, parent, locations[i], ++depth, 0};
		parent = (uint32_t) next++;
	}
	d->stacks.count = next;
	map_prefetch(&d->stacks_by_hash, hash); /* A stack is defined just before its first use. */
}

static void define_labels(dictionary *d, cursor *body)
{
	uint64_t flags = cursor_number(body);
	local_labels labels = {.first_pair = d->pairs.count};
	labels.span.has_trace = flags & SONDE_LABELS_HAS_TRACE;
	labels.span.has_span = flags & SONDE_LABELS_HAS_SPAN;
	cursor_copy(body, labels.span.trace_id, labels.span.has_trace ? SONDE_TRACE_ID_SIZE : 0);
	cursor_copy(body, labels.span.span_id, labels.span.has_span ? SONDE_SPAN_ID_SIZE : 0);
	labels.pair_count = cursor_at_most(body, SONDE_LABELS_MAX);
	for (size_t i = 0; i < labels.pair_count; i++) {
		profile_label pair = {.key = DICTIONARY_REFERENCE(body, d->strings)};
		pair.value = DICTIONARY_REFERENCE(body, d->strings);
		ARRAY_PUSH(d->pairs, pair);
	}
	ARRAY_PUSH(d->labels, labels);
}

static void define_operation(dictionary *d, cursor *body)
{
	uint64_t kind = cursor_number(body);
	profile_operation fields = {
		.kind = kind < SONDE_OPERATION_KINDS ? (sonde_operation_kind) kind : SONDE_OPERATION_NETWORK};
	fields.text = DICTIONARY_REFERENCE(body, d->strings);
	fields.target = DICTIONARY_REFERENCE(body, d->strings);
	ARRAY_PUSH(d->operations, (local_operation){fields, 0});
}

void dictionary_define(dictionary *d, uint64_t kind, cursor *body)
{
	if (d->stackless && kind >= SONDE_RECORD_FUNCTION && kind <= SONDE_RECORD_STACK) {
		return;
	}
	switch (kind) {
		case SONDE_RECORD_STRING:
			define_string(d, body);
			break;
		case SONDE_RECORD_FUNCTION:
			define_function(d, body);
			break;
		case SONDE_RECORD_LOCATION:
			define_location(d, body);
			break;
		case SONDE_RECORD_STACK:
			define_stacks(d, body);
			break;
		case SONDE_RECORD_LABELS:
			define_labels(d, body);
			break;
		case SONDE_RECORD_OPERATION:
			define_operation(d, body);
			break;
		default:
			break;
	}
}

string_id dictionary_string(dictionary *d, uint32_t local)
{
	local_string *string = &d->strings.items[local];
	if (!string->id && string->length) {
		string->id = profile_add_bytes(d->profile, d->text.data + string->offset, string->length);
	}
	return string->id;
}

operation_id dictionary_operation(dictionary *d, uint32_t local)
{
	local_operation *operation = &d->operations.items[local];
	if (local && !operation->id) {
		profile_operation fields = operation->fields;
		fields.text = dictionary_string(d, fields.text);
		fields.target = dictionary_string(d, fields.target);
		operation->id = profile_add_operation(d->profile, &fields);
	}
	return operation->id;
}

static function_id resolve_function(dictionary *d, uint32_t local, uint32_t template_line)
{
	const local_function *function = &d->functions.items[local];
	profile *p = d->profile;
	profile_function fields = function->fields;
	fields.class_name = dictionary_string(d, fields.class_name);
	fields.short_name = dictionary_string(d, fields.short_name);
	fields.file = dictionary_string(d, fields.file);
	fields.extension = dictionary_string(d, fields.extension);
	if (!fields.short_name) {
		fields.short_name = profile_add_string(p, "[unknown]");
	}
	fields.name = fields.short_name;
	if (fields.class_name) {
		char *name =
			memory_printf("%s::%s", profile_string(p, fields.class_name), profile_string(p, fields.short_name));
		fields.name = profile_add_string(p, name);
		free(name);
	}
	known_name known = function->known;
	known.argument = dictionary_string(d, known.argument);
	known.template = dictionary_string(d, known.template);
	known.template_file = dictionary_string(d, known.template_file);
	if (!p->verbatim) {
		known_name_apply(p, &fields, &known);
	} else if (known.argument || known.template) {
		fields.recorded_name =
			1 + intern_add(&p->recorded_names, &(recorded_name){known, template_line}, sizeof(recorded_name));
	}
	return profile_add_function(p, &fields);
}

static frame_id resolve_location(dictionary *d, uint32_t local)
{
	local_location *location = &d->locations.items[local];
	if (!location->id) {
		uint64_t *known = map_at(&d->frames_by_hash, d->location_hashes.items[local]);
		if (!*known) {
			uint64_t *function = map_at(
				&d->functions_by_hash, combine(d->function_hashes.items[location->function], location->template_line));
			*function = *function ? *function : resolve_function(d, location->function, location->template_line);
			*known = profile_add_frame(d->profile, (function_id) *function, location->line);
		}
		location->id = (frame_id) *known;
	}
	return location->id;
}

static stack_id resolve_stack(dictionary *d, uint32_t local)
{
	if (!local) {
		return profile_add_stack(d->profile, 0, profile_add_marker(d->profile, SONDE_MARKER_ENGINE));
	}
	local_stack *stacks = d->stacks.items;
	uint32_t pending[SONDE_DEPTH_MAX];
	size_t count = 0;
	for (; local && !stacks[local].id; local = stacks[local].parent) {
		pending[count++] = local;
		__builtin_prefetch(&d->locations.items[stacks[local].location]);
		map_prefetch(&d->frames_by_hash, d->location_hashes.items[stacks[local].location]);
	}
	stack_id id = local ? stacks[local].id : 0;
	while (count) {
		local_stack *stack = &stacks[pending[--count]];
		id = stack->id = profile_add_stack(d->profile, id, resolve_location(d, stack->location));
	}
	return id;
}

stack_id dictionary_stack(dictionary *d, uint32_t local)
{
	local = d->stackless ? 0 : local;
	local_stack *stack = &d->stacks.items[local];
	if (!stack->id) {
		uint64_t *known = map_at(&d->stacks_by_hash, stack->hash);
		/* With the depth checked, even a forged hash cannot lead past SONDE_DEPTH_MAX. */
		if (!*known || KEY_HIGH(*known) != stack->depth) {
			*known = MAP_KEY(stack->depth, resolve_stack(d, local));
		}
		stack->id = (stack_id) *known;
	}
	return stack->id;
}

labels_id dictionary_labels(dictionary *d, uint32_t local, labels_id base, string_id endpoint)
{
	local_labels *labels = &d->labels.items[local];
	if (labels->id && labels->base == base && labels->endpoint == endpoint) {
		return labels->id;
	}
	profile_label added[SONDE_LABELS_MAX + 1];
	size_t count = 0;
	for (; count < labels->pair_count; count++) {
		profile_label pair = d->pairs.items[labels->first_pair + count];
		added[count] = (profile_label){dictionary_string(d, pair.key), dictionary_string(d, pair.value)};
	}
	if (endpoint) {
		added[count++] = (profile_label){d->endpoint_key, endpoint};
	}
	labels->base = base;
	labels->endpoint = endpoint;
	labels->id = profile_add_labels(d->profile, base, added, count);
	return labels->id;
}
