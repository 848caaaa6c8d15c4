#include "output/export/pprof.h"

#include "output/export/gzip.h"
#include "output/export/protobuf.h"
#include "util/parallel.h"
#include "util/text.h"

/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_MAPPING = 3, PROFILE_LOCATION = 4, PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6, PROFILE_TIME = 9, PROFILE_DURATION = 10, PROFILE_PERIOD_TYPE = 11, PROFILE_PERIOD = 12,
	PROFILE_DEFAULT_TYPE = 14,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3,
	LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3, LABEL_UNIT = 4,
	MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES = 8, MAPPING_HAS_LINES = 9,
	LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4,
	LINE_FUNCTION = 1, LINE_NUMBER = 2,
	FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4, FUNCTION_START = 5,
};
/* clang-format on */

#define THE_MAPPING 1
#define PART_SIZE (1 << 20)

struct pprof_writer {
	const resource *from;
	const pprof_layout *layout;
	size_t next; /* the cell */
	bool full;
	size_t size; /* of what was in `out` before */
	buffer out, scratch;
	/* The part before `out`, which is compressed meanwhile. */
	buffer previous, *to;
	z_stream packer;
	symbols symbols;
	size_t samples; /* with the one being written */
	ARRAY(size_t) last_use; /* by string: the last sample that had it as a key */
};

/* The texts are ids of the message's strings. */
static void add_label(pprof_writer *writer, uint32_t key, uint32_t text, int64_t number, const char *unit)
{
	size_t *last_use = ARRAY_AT(writer->last_use, key);
	if (*last_use == writer->samples) {
		return;
	}
	*last_use = writer->samples;
	size_t label = protobuf_begin(&writer->out, SAMPLE_LABEL);
	protobuf_integer(&writer->out, LABEL_KEY, key);
	protobuf_integer(&writer->out, LABEL_TEXT, text);
	protobuf_integer(&writer->out, LABEL_NUMBER, (uint64_t) number);
	protobuf_integer(&writer->out, LABEL_UNIT, unit ? symbols_text(&writer->symbols, unit) : 0);
	protobuf_end(&writer->out, label);
}

void pprof_add_label(pprof_writer *writer, const char *key, const char *value)
{
	if (*value) {
		uint32_t key_id = symbols_text(&writer->symbols, key);
		add_label(writer, key_id, symbols_text(&writer->symbols, value), 0, NULL);
	}
}

void pprof_add_pair(pprof_writer *writer, profile_label label)
{
	if (!text_starts_with(profile_string(writer->symbols.profile, label.key), "pprof::")) {
		uint32_t key_id = symbols_string(&writer->symbols, label.key);
		add_label(writer, key_id, symbols_string(&writer->symbols, label.value), 0, NULL);
	}
}

static void add_hex(pprof_writer *writer, const char *key, const uint8_t *bytes, size_t length)
{
	buffer_truncate(&writer->scratch, 0);
	text_add_hex(&writer->scratch, bytes, length);
	pprof_add_label(writer, key, buffer_text(&writer->scratch));
}

void pprof_add_span(pprof_writer *writer, const profile_span *span, bool with_trace)
{
	add_hex(writer, "span_id", span->span_id, span->has_span ? SONDE_SPAN_ID_SIZE : 0);
	add_hex(writer, "trace_id", span->trace_id, span->has_trace && with_trace ? SONDE_TRACE_ID_SIZE : 0);
}

void pprof_add_number(pprof_writer *writer, const char *key, int64_t value, const char *unit)
{
	add_label(writer, symbols_text(&writer->symbols, key), 0, value, unit);
}

static int64_t value_of(const pprof_writer *writer, const cell_row *row, size_t column)
{
	const profile_label *conditions = writer->layout->conditions;
	int64_t value = measure_sum(writer->layout->columns[column].measure, row->values);
	bool conditional = value && conditions && conditions[column].key;
	return conditional && !profile_has_label(writer->symbols.profile, row->key.labels, conditions[column]) ? 0 : value;
}

static bool has_value(const pprof_writer *writer, const cell_row *row)
{
	for (size_t i = 0; i < writer->layout->column_count; i++) {
		if (value_of(writer, row, i)) {
			return true;
		}
	}
	return false;
}

static bool is_full(const pprof_writer *writer, const pprof_layout *layout)
{
	return (layout->max_samples && writer->samples >= layout->max_samples) ||
		(layout->max_size && writer->size + writer->out.length + writer->symbols.size >= layout->max_size);
}

static void write_sample(pprof_writer *writer, const cell_row *row, const pprof_layout *layout)
{
	buffer *out = &writer->out;
	writer->samples++;
	size_t sample = protobuf_begin(out, PROFILE_SAMPLE);
	symbols_write_stack(&writer->symbols, out, SAMPLE_LOCATIONS, row->key.stack);
	size_t values = protobuf_begin(out, SAMPLE_VALUES);
	for (size_t i = 0; i < layout->column_count; i++) {
		varint_add(out, (uint64_t) value_of(writer, row, i));
	}
	protobuf_end(out, values);
	layout->labels(writer, row, layout->context);
	protobuf_end(out, sample);
}

static void write_symbols(buffer *out, symbols *table)
{
	/* Without a mapping that claims to have symbols, pprof looks for a binary and complains. */
	size_t mapping = protobuf_begin(out, PROFILE_MAPPING);
	protobuf_integer(out, MAPPING_ID, THE_MAPPING);
	protobuf_integer(out, MAPPING_FILE, symbols_text(table, "php"));
	protobuf_integer(out, MAPPING_HAS_FUNCTIONS, true);
	protobuf_integer(out, MAPPING_HAS_FILES, true);
	protobuf_integer(out, MAPPING_HAS_LINES, true);
	protobuf_end(out, mapping);

	for (size_t id = 1; id < table->locations.count; id++) {
		size_t location = protobuf_begin(out, PROFILE_LOCATION);
		protobuf_integer(out, LOCATION_ID, id);
		protobuf_integer(out, LOCATION_MAPPING, THE_MAPPING);
		size_t line = protobuf_begin(out, LOCATION_LINE);
		protobuf_integer(out, LINE_FUNCTION, table->locations.items[id].function);
		protobuf_integer(out, LINE_NUMBER, table->locations.items[id].line);
		protobuf_end(out, line);
		protobuf_end(out, location);
	}
	/* No system name: pprof would take it for C++, and cut what is in brackets. */
	for (size_t id = 1; id < table->functions.count; id++) {
		size_t function = protobuf_begin(out, PROFILE_FUNCTION);
		protobuf_integer(out, FUNCTION_ID, id);
		protobuf_integer(out, FUNCTION_NAME, table->functions.items[id].name);
		protobuf_integer(out, FUNCTION_FILE, table->functions.items[id].file);
		protobuf_integer(out, FUNCTION_START, table->functions.items[id].line);
		protobuf_end(out, function);
	}
	symbols_write_strings(table, out, PROFILE_STRING);
}

static void write_samples(pprof_writer *writer)
{
	while (writer->next < writer->from->cells.count && writer->out.length < PART_SIZE) {
		cell_row row;
		size_t after = cells_row(&writer->from->cells, writer->next, &row);
		if (has_value(writer, &row)) {
			if ((writer->full = is_full(writer, writer->layout))) {
				break;
			}
			write_sample(writer, &row, writer->layout);
		}
		writer->next = after;
	}
}

static void pack(pprof_writer *writer, const buffer *part, bool last)
{
	gzip_add_part(&writer->packer, writer->to, part, last);
	if (writer->layout->file) {
		fwrite(writer->to->data, 1, writer->to->length, writer->layout->file);
		buffer_truncate(writer->to, 0);
	}
}

static void write_or_pack(void *context, size_t index)
{
	pprof_writer *writer = context;
	if (index) {
		write_samples(writer);
	} else {
		pack(writer, &writer->previous, false);
	}
}

size_t pprof_write(buffer *to, profile *p, const resource *from, size_t *next, const pprof_layout *layout)
{
	pprof_writer writer = {from, layout, *next, .to = to};
	buffer *out = &writer.out;
	symbols *table = &writer.symbols;
	symbols_init(table, p, layout->style);
	gzip_begin(&writer.packer);

	for (size_t i = 0; i < layout->column_count; i++) {
		symbols_write_value_type(table, out, PROFILE_SAMPLE_TYPE, layout->columns[i].name, layout->columns[i].unit);
	}
	for (write_samples(&writer); !writer.full && writer.next < from->cells.count;) {
		buffer spare = writer.previous;
		writer.size += out->length;
		writer.previous = *out;
		*out = spare;
		buffer_truncate(out, 0);
		parallel_for(2, write_or_pack, &writer);
	}
	*next = writer.next;
	protobuf_integer(out, PROFILE_TIME, (uint64_t) (layout->time ? layout->time : from->span.first));
	protobuf_integer(out, PROFILE_DURATION, (uint64_t) from->span.last - (uint64_t) from->span.first);
	symbols_write_value_type(table, out, PROFILE_PERIOD_TYPE, layout->period_type, layout->period_unit);
	protobuf_integer(out, PROFILE_PERIOD, (uint64_t) layout->period);
	protobuf_integer(out, PROFILE_DEFAULT_TYPE, symbols_text(table, layout->columns[layout->default_column].name));
	write_symbols(out, table);
	pack(&writer, out, true);

	buffer_free(out);
	buffer_free(&writer.previous);
	buffer_free(&writer.scratch);
	symbols_free(table);
	ARRAY_FREE(writer.last_use);
	return writer.samples;
}
