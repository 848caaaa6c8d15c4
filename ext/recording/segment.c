#include "segment.h"
#include "arena.h"
#include "template.h"

#define WAYS 4
#define ID_BITS 24 /* a segment is too small to hold more entries */
#define ID_MASK ((1U << ID_BITS) - 1)
#define VALUE_SLOTS 8192
#define OPERATIONS_MAX 5000
#define ARGUMENTS_MAX 2000

/* Ids by the hash of their content. It forgets the least used, which only costs a second definition. */
typedef struct {
	uint64_t sets[8192][WAYS];
} id_cache;

struct sonde_dictionaries {
	id_cache entries;
	id_cache stacks;
	/* The label values seen, and for each key how many: an open-addressed table of hash and count. */
	struct {
		uint32_t hash;
		uint32_t count;
	} values[VALUE_SLOTS];
	uint32_t value_slots_used;
	uint32_t arguments; /* the functions that were defined with one */
	const sonde_node *path[SONDE_DEPTH_MAX];
};

static uint64_t *set_of(id_cache *cache, uint64_t hash)
{
	return cache->sets[hash % SONDE_COUNT(cache->sets)];
}

static uint32_t put_first(uint64_t *set, int way, uint64_t entry)
{
	for (; way > 0; way--) {
		set[way] = set[way - 1];
	}
	set[0] = entry;
	return entry & ID_MASK;
}

static uint32_t recall(id_cache *cache, uint64_t hash)
{
	uint64_t *set = set_of(cache, hash);
	for (int way = 0; way < WAYS; way++) {
		if ((set[way] ^ hash) >> ID_BITS == 0) {
			return put_first(set, way, set[way]);
		}
	}
	return 0;
}

static uint32_t remember(id_cache *cache, uint64_t hash, uint32_t id)
{
	return put_first(set_of(cache, hash), WAYS - 1, hash >> ID_BITS << ID_BITS | id);
}

static uint32_t define(sonde_segment *segment, sonde_record_kind kind, uint64_t hash)
{
	sonde_buffer_record(&segment->chunk, kind, &segment->definition);
	return remember(&segment->dictionaries->entries, hash, ++segment->last_ids[kind]);
}

uint32_t sonde_segment_string(sonde_segment *segment, sonde_text text)
{
	if (text.length == 0) {
		return 0;
	}
	uint64_t hash = sonde_hash(SONDE_RECORD_STRING, text);
	uint32_t id = recall(&segment->dictionaries->entries, hash);
	if (id) {
		return id;
	}
	bool cut = text.length > SONDE_STRING_MAX;
	sonde_buffer_add(&segment->definition, text.bytes, cut ? SONDE_STRING_MAX - 3 : text.length);
	sonde_buffer_add(&segment->definition, "...", cut ? 3 : 0);
	return define(segment, SONDE_RECORD_STRING, hash);
}

static uint32_t template_line(const sonde_function *function, uint32_t line)
{
	return sonde_template_line(sonde_function_part(function, SONDE_PART_LINES), line);
}

static uint32_t function_id(sonde_segment *segment, const sonde_function *function)
{
	uint32_t id = recall(&segment->dictionaries->entries, function->shared.hash), parts[SONDE_PARTS];
	if (id) {
		return id;
	}
	for (int i = 0; i < SONDE_PART_LINES; i++) {
		bool fits = i != SONDE_PART_ARGUMENT || segment->dictionaries->arguments < ARGUMENTS_MAX;
		parts[i] = fits ? sonde_segment_string(segment, sonde_function_part(function, i)) : 0;
	}
	SONDE_NUMBERS(&segment->definition, function->kind, parts[SONDE_PART_CLASS], parts[SONDE_PART_NAME],
		parts[SONDE_PART_FILE], function->shared.line, parts[SONDE_PART_EXTENSION]);
	if (parts[SONDE_PART_ARGUMENT] || parts[SONDE_PART_TEMPLATE]) {
		segment->dictionaries->arguments += parts[SONDE_PART_ARGUMENT] != 0;
		SONDE_NUMBERS(&segment->definition, parts[SONDE_PART_ARGUMENT], parts[SONDE_PART_TEMPLATE],
			parts[SONDE_PART_TEMPLATE_FILE], template_line(function, function->shared.line), function->checksum);
	}
	return define(segment, SONDE_RECORD_FUNCTION, function->shared.hash);
}

static uint32_t location_id(sonde_segment *segment, const sonde_node *node)
{
	uint64_t hash = sonde_mix(node->function->shared.hash, ~(uint64_t) node->shared.line);
	uint32_t id = recall(&segment->dictionaries->entries, hash);
	if (id) {
		return id;
	}
	id = function_id(segment, node->function);
	SONDE_NUMBERS(&segment->definition, id, node->shared.line);
	if (node->function->lengths[SONDE_PART_TEMPLATE]) {
		SONDE_NUMBERS(&segment->definition, template_line(node->function, node->shared.line));
	}
	return define(segment, SONDE_RECORD_LOCATION, hash);
}

uint32_t sonde_segment_stack(sonde_segment *segment, const sonde_node *node)
{
	struct sonde_dictionaries *dictionaries = segment->dictionaries;
	uint32_t id = 0, unknown = 0;

	for (; node && unknown < SONDE_DEPTH_MAX && !(id = recall(&dictionaries->stacks, node->shared.hash));
		 node = node->parent) {
		dictionaries->path[unknown++] = node;
	}
	if (unknown == 0) {
		return id;
	}

	uint64_t numbers[1 + SONDE_DEPTH_MAX];
	size_t count = 0;
	numbers[count++] = id;
	while (unknown > 0) {
		node = dictionaries->path[--unknown];
		numbers[count++] = location_id(segment, node);
		id = remember(&dictionaries->stacks, node->shared.hash, ++segment->last_ids[SONDE_RECORD_STACK]);
	}
	sonde_buffer_numbers(&segment->definition, numbers, count);
	sonde_buffer_record(&segment->chunk, SONDE_RECORD_STACK, &segment->definition);
	return id;
}

/* The count kept under a hash. A new one starts at 0, and is NULL unless `add` and there is room. */
static uint32_t *value_count(struct sonde_dictionaries *dictionaries, uint64_t hash, bool add)
{
	uint32_t tag = hash >> 32 | 1, at = hash % VALUE_SLOTS;

	while (dictionaries->values[at].hash && dictionaries->values[at].hash != tag) {
		at = (at + 1) % VALUE_SLOTS;
	}
	if (!dictionaries->values[at].hash) {
		if (!add || dictionaries->value_slots_used >= VALUE_SLOTS / 4 * 3) {
			return NULL;
		}
		dictionaries->value_slots_used++;
		dictionaries->values[at].hash = tag;
	}
	return &dictionaries->values[at].count;
}

uint32_t sonde_segment_label_value(sonde_segment *segment, sonde_text key, sonde_text value)
{
	uint64_t key_hash = sonde_hash(0, key), hash = sonde_hash(key_hash, value);

	if (!value_count(segment->dictionaries, hash, false)) {
		uint32_t *distinct = value_count(segment->dictionaries, key_hash, true);
		if (distinct && *distinct < segment->max_label_values && value_count(segment->dictionaries, hash, true)) {
			++*distinct;
			segment->most_label_values = SONDE_MAX(segment->most_label_values, *distinct);
		} else {
			value = sonde_text_of(SONDE_LABEL_OVERFLOW);
		}
	}
	return sonde_segment_string(segment, value);
}

uint32_t sonde_segment_labels(sonde_segment *segment, const sonde_labels_message *labels, size_t size)
{
	if (size == 0) {
		return 0;
	}
	uint64_t pairs[2 * SONDE_LABELS_MAX];
	size_t count = 0;
	uint64_t hash =
		sonde_hash(SONDE_RECORD_LABELS, (sonde_text){(char *) labels, offsetof(sonde_labels_message, pairs)});

	for (const uint8_t *at = labels->pairs; count / 2 < labels->count; count += 2) {
		sonde_text key = sonde_labels_next(&at), value = sonde_labels_next(&at);
		pairs[count] = sonde_segment_string(segment, key);
		pairs[count + 1] = sonde_segment_label_value(segment, key, value);
		hash = sonde_mix(hash, pairs[count] << 32 | pairs[count + 1]);
	}
	uint32_t id = recall(&segment->dictionaries->entries, hash);
	if (id) {
		return id;
	}
	sonde_buffer *body = &segment->definition;
	sonde_buffer_number(body, labels->flags);
	sonde_buffer_add(body, labels->trace_id, labels->flags & SONDE_LABELS_HAS_TRACE ? SONDE_TRACE_ID_SIZE : 0);
	sonde_buffer_add(body, labels->span_id, labels->flags & SONDE_LABELS_HAS_SPAN ? SONDE_SPAN_ID_SIZE : 0);
	sonde_buffer_number(body, labels->count);
	sonde_buffer_numbers(body, pairs, count);
	return define(segment, SONDE_RECORD_LABELS, hash);
}

static uint32_t define_operation(
	sonde_segment *segment, uint64_t hash, sonde_operation_kind kind, sonde_text text, sonde_text target)
{
	uint32_t text_id = sonde_segment_string(segment, text), target_id = sonde_segment_string(segment, target);

	SONDE_NUMBERS(&segment->definition, kind, text_id, target_id);
	return define(segment, SONDE_RECORD_OPERATION, hash);
}

uint32_t sonde_segment_overflow(sonde_segment *segment, sonde_operation_kind kind)
{
	uint64_t hash = sonde_mix(sonde_mix(0, SONDE_RECORD_OPERATION), kind);
	uint32_t id = recall(&segment->dictionaries->entries, hash);

	return id ? id : define_operation(segment, hash, kind, sonde_text_of(SONDE_LABEL_OVERFLOW), sonde_text_of(NULL));
}

uint32_t sonde_segment_operation(sonde_segment *segment, const sonde_shape_message *shape)
{
	uint32_t id = recall(&segment->dictionaries->entries, shape->hash);

	if (id || segment->last_ids[SONDE_RECORD_OPERATION] >= OPERATIONS_MAX) {
		return id ? id : sonde_segment_overflow(segment, shape->kind);
	}
	return define_operation(segment, shape->hash, shape->kind, (sonde_text){shape->text, shape->text_length},
		(sonde_text){shape->text + shape->text_length, shape->target_length});
}

void sonde_segment_record(sonde_segment *segment, sonde_record_kind kind)
{
	sonde_buffer_record(&segment->chunk, kind, &segment->body);
}

void sonde_segment_meta(sonde_segment *segment, sonde_text key, sonde_text value)
{
	sonde_buffer_number(&segment->body, key.length);
	sonde_buffer_add(&segment->body, key.bytes, key.length);
	sonde_buffer_add(&segment->body, value.bytes, value.length);
	sonde_segment_record(segment, SONDE_RECORD_META);
}

void sonde_segment_sample(sonde_segment *segment, pid_t tid, const sonde_sample *sample)
{
	int64_t time = (sample->stamp.time - segment->header.start) / SONDE_US;
	static const uint8_t value_counts[SONDE_SAMPLE_KIND_MASK + 1] = {1, 1, 1, 2, 2, 4, 4, 4};
	uint64_t numbers[7 + SONDE_COUNT(sample->values)];
	size_t count = 0;

	if (segment->samples.length == 0) {
		numbers[count++] = tid;
		segment->sample_request = segment->sample_labels = segment->sample_time = 0;
	}
	uint64_t *tag = &numbers[count++];
	*tag = sample->kind;
	if (sample->stamp.request != segment->sample_request) {
		*tag |= SONDE_SAMPLE_NEW_REQUEST;
		numbers[count++] = segment->sample_request = sample->stamp.request;
	}
	if (sample->labels != segment->sample_labels) {
		*tag |= SONDE_SAMPLE_NEW_LABELS;
		numbers[count++] = segment->sample_labels = sample->labels;
	}
	numbers[count++] = sonde_zigzag(time - segment->sample_time);
	segment->sample_time = time;
	numbers[count++] = sample->stack;
	if (sample->operation) {
		*tag |= SONDE_SAMPLE_IN_OPERATION;
		numbers[count++] = sample->operation;
	}
	memcpy(numbers + count, sample->values, sizeof(sample->values));
	count += value_counts[sample->kind & SONDE_SAMPLE_KIND_MASK];
	sonde_buffer_numbers(&segment->samples, numbers, count);
	segment->at_stake[SONDE_DROPPED_SAMPLES]++;
}

void sonde_segment_end_samples(sonde_segment *segment)
{
	if (segment->samples.length > 0) {
		sonde_buffer_record(&segment->chunk, SONDE_RECORD_SAMPLES, &segment->samples);
	}
}

static void start_chunk(sonde_segment *segment)
{
	static const uint8_t blank[SONDE_CHUNK_HEADER_SIZE];

	segment->chunk_start = segment->chunk.length;
	sonde_buffer_add(&segment->chunk, blank, sizeof(blank));
	memset(segment->at_stake, 0, sizeof(segment->at_stake));
}

void sonde_segment_next_chunk(sonde_segment *segment)
{
	sonde_buffer_clear(&segment->chunk);
	start_chunk(segment);
}

bool sonde_segment_has_news(const sonde_segment *segment)
{
	return segment->chunk.length > segment->chunk_start + SONDE_CHUNK_HEADER_SIZE || segment->chunk.failed;
}

bool sonde_segment_seal(sonde_segment *segment)
{
	if (!sonde_segment_has_news(segment)) {
		return false;
	}
	sonde_buffer_seal_chunk(&segment->chunk, segment->chunk_start);
	return true;
}

bool sonde_segment_begin(sonde_segment *segment, const sonde_segment_header *header)
{
	static const uint8_t version[4] = {SONDE_FORMAT_VERSION};

	if (!(segment->dictionaries = sonde_arena_allocate(sizeof(struct sonde_dictionaries)))) {
		return false;
	}
	segment->header = *header;
	segment->most_label_values = 0;
	memset(segment->last_ids, 0, sizeof(segment->last_ids));

	sonde_buffer_add(&segment->chunk, SONDE_MAGIC, SONDE_MAGIC_SIZE);
	sonde_buffer_add(&segment->chunk, version, sizeof(version));
	start_chunk(segment);
	sonde_buffer_add(&segment->body, header->id, SONDE_ID_SIZE);
	sonde_buffer_add(&segment->body, header->process_id, SONDE_ID_SIZE);
	SONDE_NUMBERS(&segment->body, header->sequence, header->unix_start, header->pid);
	sonde_segment_record(segment, SONDE_RECORD_HEADER);
	return true;
}

void sonde_segment_end(sonde_segment *segment)
{
	sonde_arena_free(segment->dictionaries);
	segment->dictionaries = NULL;
	sonde_buffer_free(&segment->chunk);
	sonde_buffer_free(&segment->definition);
	sonde_buffer_free(&segment->body);
	sonde_buffer_free(&segment->samples);
}
