#include "output/export/otlp.h"

#include <string.h>

#include "output/export/protobuf.h"

/* clang-format off */
enum {
	REQUEST_RESOURCE_PROFILES = 1, REQUEST_DICTIONARY = 2,
	DICTIONARY_MAPPING = 1, DICTIONARY_LOCATION = 2, DICTIONARY_FUNCTION = 3, DICTIONARY_LINK = 4,
	DICTIONARY_STRING = 5, DICTIONARY_ATTRIBUTE = 6, DICTIONARY_STACK = 7,
	RESOURCE_PROFILES_RESOURCE = 1, RESOURCE_PROFILES_SCOPE_PROFILES = 2, RESOURCE_ATTRIBUTE = 1,
	SCOPE_PROFILES_SCOPE = 1, SCOPE_PROFILES_PROFILE = 2, SCOPE_NAME = 1, SCOPE_VERSION = 2,
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_TIME = 3, PROFILE_DURATION = 4, PROFILE_PERIOD_TYPE = 5,
	PROFILE_PERIOD = 6,
	SAMPLE_STACK = 1, SAMPLE_ATTRIBUTES = 2, SAMPLE_LINK = 3, SAMPLE_VALUES = 4,
	LINK_TRACE = 1, LINK_SPAN = 2, STACK_LOCATIONS = 1,
	LOCATION_LINE = 3, LOCATION_ATTRIBUTES = 4, LINE_FUNCTION = 1, LINE_NUMBER = 2,
	FUNCTION_NAME = 1, FUNCTION_FILE = 3, FUNCTION_START = 4,
	PAIR_KEY = 1, PAIR_VALUE = 2, VALUE_TEXT = 1,
};
/* clang-format on */

typedef struct {
	const char *label, *attribute;
} convention;

static const convention conventions[] = {
	{"service", "service.name"},
	{"version", "service.version"},
	{"env", "deployment.environment.name"},
	{"exception", "exception.type"},
};

/* A label keeps its own name if the set has another with the conventional one, because keys must be unique. */
static const char *attribute_name(const profile *p, labels_id set, string_id key)
{
	const char *name = profile_string(p, key);
	for (size_t i = 0; i < COUNT_OF(conventions); i++) {
		if (strcmp(name, conventions[i].label) == 0 && !profile_label_value(p, set, conventions[i].attribute)) {
			return conventions[i].attribute;
		}
	}
	return name;
}

/* Moves the message in `scratch` to a table. */
static uint32_t keep(otlp_writer *writer, intern_table *table)
{
	size_t known = table->entries.count;
	uint32_t index = intern_add(table, writer->scratch.data, writer->scratch.length);
	writer->dictionary_size += index == known ? writer->scratch.length + 3 : 0;
	buffer_truncate(&writer->scratch, 0);
	return index;
}

static void write_value(buffer *to, const char *text)
{
	size_t value = protobuf_begin(to, PAIR_VALUE);
	protobuf_text(to, VALUE_TEXT, text);
	protobuf_end(to, value);
}

static uint32_t add_attribute(otlp_writer *writer, const char *key, const char *value)
{
	protobuf_integer(&writer->scratch, PAIR_KEY, symbols_text(&writer->symbols, key));
	write_value(&writer->scratch, value);
	return keep(writer, &writer->attributes);
}

static uint32_t add_link(otlp_writer *writer, const profile_span *span)
{
	protobuf_bytes(&writer->scratch, LINK_TRACE, span->trace_id, SONDE_TRACE_ID_SIZE);
	protobuf_bytes(&writer->scratch, LINK_SPAN, span->span_id, SONDE_SPAN_ID_SIZE);
	return keep(writer, &writer->links);
}

void otlp_begin(otlp_writer *writer, profile *p)
{
	*writer = (otlp_writer){0};
	symbols_init(&writer->symbols, p, (symbols_style){0});
	keep(writer, &writer->attributes);
	keep(writer, &writer->stacks);
	add_link(writer, &(profile_span){0});
}

/* All of a sample but its value, which is the same in each profile. */
static void write_identity(otlp_writer *writer, buffer *to, const resource *from, const cell_row *row)
{
	const profile *p = writer->symbols.profile;
	symbols_write_stack(&writer->symbols, &writer->scratch, STACK_LOCATIONS, row->key.stack);
	protobuf_integer(to, SAMPLE_STACK, keep(writer, &writer->stacks));

	profile_labels labels = profile_labels_at(p, row->key.labels);
	size_t attributes = protobuf_begin(to, SAMPLE_ATTRIBUTES);
	for (size_t i = 0; i < labels.count; i++) {
		profile_label label = labels.items[i];
		if (label.key && !profile_has_label(p, from->labels, label)) {
			const char *key = attribute_name(p, row->key.labels, label.key);
			varint_add(to, add_attribute(writer, key, profile_string(p, label.value)));
		}
	}
	protobuf_end(to, attributes);

	const profile_span *span = &cells_detail(&from->cells, row->key.detail)->span;
	if (span->has_trace) {
		protobuf_integer(to, SAMPLE_LINK, add_link(writer, span));
	}
}

static void write_pair(buffer *to, const char *key, const char *value)
{
	size_t pair = protobuf_begin(to, RESOURCE_ATTRIBUTE);
	protobuf_text(to, PAIR_KEY, key);
	write_value(to, value);
	protobuf_end(to, pair);
}

static void write_resource(buffer *to, const profile *p, const resource *of)
{
	size_t message = protobuf_begin(to, RESOURCE_PROFILES_RESOURCE);
	profile_labels labels = profile_labels_at(p, of->labels);
	for (size_t i = 0; i < labels.count; i++) {
		write_pair(to, attribute_name(p, of->labels, labels.items[i].key), profile_string(p, labels.items[i].value));
	}
	const char *const defaults[][2] = {
		{"service.name", profile_label_value(p, of->labels, "service") ? "" : "unknown_service:php"},
		{"host.name", profile_string(p, profile_label_value(p, of->meta, "host"))},
		{"process.runtime.name", profile_string(p, profile_label_value(p, of->meta, "sapi"))},
		{"process.runtime.version", profile_string(p, profile_label_value(p, of->meta, "php_version"))},
	};
	for (size_t i = 0; i < COUNT_OF(defaults); i++) {
		if (*defaults[i][1] && !profile_label_value(p, of->labels, defaults[i][0])) {
			write_pair(to, defaults[i][0], defaults[i][1]);
		}
	}
	protobuf_end(to, message);
}

static void write_profile(otlp_writer *writer, const resource *of, const export_column *column, const buffer *samples)
{
	buffer *to = &writer->resources;
	bool is_time = strcmp(column->unit, "nanoseconds") == 0;
	size_t message = protobuf_begin(to, SCOPE_PROFILES_PROFILE);
	symbols_write_value_type(&writer->symbols, to, PROFILE_SAMPLE_TYPE, column->name, column->unit);
	buffer_add(to, samples->data, samples->length);
	protobuf_fixed64(to, PROFILE_TIME, (uint64_t) of->span.first);
	protobuf_integer(to, PROFILE_DURATION, (uint64_t) of->span.last - (uint64_t) of->span.first);
	/* Pyroscope names a profile by its period type, so each has one. */
	symbols_write_value_type(&writer->symbols, to, PROFILE_PERIOD_TYPE, column->name, column->unit);
	protobuf_integer(to, PROFILE_PERIOD, is_time ? (uint64_t) resource_period(of, writer->symbols.profile) : 1);
	protobuf_end(to, message);
}

static void write_resource_profiles(
	otlp_writer *writer, const resource *of, const export_column *columns, const buffer *samples, size_t count)
{
	buffer *to = &writer->resources;
	size_t resource_profiles = protobuf_begin(to, REQUEST_RESOURCE_PROFILES);
	write_resource(to, writer->symbols.profile, of);
	size_t scope_profiles = protobuf_begin(to, RESOURCE_PROFILES_SCOPE_PROFILES);
	size_t scope = protobuf_begin(to, SCOPE_PROFILES_SCOPE);
	protobuf_text(to, SCOPE_NAME, "sonde");
	protobuf_text(to, SCOPE_VERSION, SONDE_VERSION);
	protobuf_end(to, scope);
	for (size_t i = 0; i < count; i++) {
		if (samples[i].length) {
			write_profile(writer, of, &columns[i], &samples[i]);
		}
	}
	protobuf_end(to, scope_profiles);
	protobuf_end(to, resource_profiles);
}

/* One total and no timestamps: Pyroscope fails a request in which a sample has several values. */
static size_t write_sample(buffer *to, const buffer *identity, int64_t value)
{
	size_t before = to->length;
	size_t sample = protobuf_begin(to, PROFILE_SAMPLE);
	buffer_add(to, identity->data, identity->length);
	size_t values = protobuf_begin(to, SAMPLE_VALUES);
	varint_add(to, (uint64_t) value);
	protobuf_end(to, values);
	protobuf_end(to, sample);
	return to->length - before;
}

size_t otlp_add(otlp_writer *writer, const resource *from, size_t *next, const export_column *columns, size_t count,
	size_t max_size)
{
	buffer *samples = memory_alloc(count, sizeof(buffer));
	buffer identity = {0};
	size_t written = 0, size = writer->resources.length;
	while (*next < from->cells.count) {
		if (max_size && size + writer->dictionary_size + writer->symbols.size >= max_size) {
			break;
		}
		cell_row row;
		*next = cells_row(&from->cells, *next, &row);
		buffer_truncate(&identity, 0);
		for (size_t i = 0; i < count; i++) {
			int64_t value = measure_sum(columns[i].measure, row.values);
			if (value) {
				if (!identity.length) {
					write_identity(writer, &identity, from, &row);
				}
				size += write_sample(&samples[i], &identity, value);
				written++;
			}
		}
	}
	if (written) {
		write_resource_profiles(writer, from, columns, samples, count);
	}
	for (size_t i = 0; i < count; i++) {
		buffer_free(&samples[i]);
	}
	free(samples);
	buffer_free(&identity);
	return written;
}

static void write_symbols(otlp_writer *writer, buffer *to)
{
	const symbols *table = &writer->symbols;
	uint32_t frame_type = table->locations.count > 1 ? add_attribute(writer, "profile.frame.type", "php") : 0;
	protobuf_text(to, DICTIONARY_MAPPING, "");
	protobuf_text(to, DICTIONARY_LOCATION, "");
	for (size_t i = 1; i < table->locations.count; i++) {
		size_t location = protobuf_begin(to, DICTIONARY_LOCATION);
		size_t line = protobuf_begin(to, LOCATION_LINE);
		protobuf_integer(to, LINE_FUNCTION, table->locations.items[i].function);
		protobuf_integer(to, LINE_NUMBER, table->locations.items[i].line);
		protobuf_end(to, line);
		size_t attributes = protobuf_begin(to, LOCATION_ATTRIBUTES);
		varint_add(to, frame_type);
		protobuf_end(to, attributes);
		protobuf_end(to, location);
	}
	for (size_t i = 0; i < table->functions.count; i++) {
		size_t function = protobuf_begin(to, DICTIONARY_FUNCTION);
		protobuf_integer(to, FUNCTION_NAME, table->functions.items[i].name);
		protobuf_integer(to, FUNCTION_FILE, table->functions.items[i].file);
		protobuf_integer(to, FUNCTION_START, table->functions.items[i].line);
		protobuf_end(to, function);
	}
}

static void move_table(buffer *to, int field, intern_table *table)
{
	for (size_t i = 0; i < table->entries.count; i++) {
		protobuf_bytes(to, field, table->entries.items[i].bytes, table->entries.items[i].length);
	}
	intern_free(table);
}

void otlp_finish(otlp_writer *writer, buffer *to)
{
	buffer_add(to, buffer_text(&writer->resources), writer->resources.length);
	size_t dictionary = protobuf_begin(to, REQUEST_DICTIONARY);
	write_symbols(writer, to);
	move_table(to, DICTIONARY_LINK, &writer->links);
	symbols_write_strings(&writer->symbols, to, DICTIONARY_STRING);
	move_table(to, DICTIONARY_ATTRIBUTE, &writer->attributes);
	move_table(to, DICTIONARY_STACK, &writer->stacks);
	protobuf_end(to, dictionary);

	symbols_free(&writer->symbols);
	buffer_free(&writer->resources);
	buffer_free(&writer->scratch);
}
