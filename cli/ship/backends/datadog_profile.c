#include "ship/backends/datadog_profile.h"

#include <endian.h>
#include <string.h>

#include "ship/backends/identity.h"
#include "output/export/pprof.h"
#include "util/text.h"

#define SIZE_MAX_PLAIN (8 << 20)
#define DEPTH_MAX 512

/* A probe's columns are there whenever it is on, so that they do not come and go from upload to upload. */
static const struct {
	export_column column;
	const char *probe; /* NULL for always */
} all_columns[] = {
	{{"sample", "count", {TIME_KINDS, 1}}, NULL},
	{{"wall-time", "nanoseconds", {TIME_KINDS, 0}}, NULL},
	{{"cpu-time", "nanoseconds", {SONDE_KIND(CPU), 0}}, NULL},
	{{"alloc-samples", "count", {SONDE_KIND(ALLOC), 1}}, "alloc"},
	{{"alloc-size", "bytes", {SONDE_KIND(ALLOC), 0}}, "alloc"},
	{{"heap-live-samples", "count", {SONDE_KIND(HEAP), 1}}, "heap"},
	{{"heap-live-size", "bytes", {SONDE_KIND(HEAP), 0}}, "heap"},
	{{"timeline", "nanoseconds", {1U << KIND_EVENT, 0}}, "timeline"},
	{{"exception-samples", "count", {SONDE_KIND(EXCEPTION), 0}}, "exceptions"},
};

/* Each is followed by its twin NAME-samples, which has the calls. Every sample pays for all sixteen, so an upload
 * without I/O has none. */
static const struct {
	const char *name, *twin, *medium;
	bool writes, is_time;
} io_types[] = {
#define IO_TYPE(name, ...) \
	{ \
		name, name "-samples", __VA_ARGS__ \
	}
	IO_TYPE("socket-read-time", "socket", false, true),
	IO_TYPE("socket-write-time", "socket", true, true),
	IO_TYPE("file-io-read-time", "file", false, true),
	IO_TYPE("file-io-write-time", "file", true, true),
	IO_TYPE("socket-read-size", "socket", false, false),
	IO_TYPE("socket-write-size", "socket", true, false),
	IO_TYPE("file-io-read-size", "file", false, false),
	IO_TYPE("file-io-write-size", "file", true, false),
#undef IO_TYPE
};

#define COLUMNS_MAX (COUNT_OF(all_columns) + 2 * COUNT_OF(io_types))

typedef struct {
	const profile *profile;
	const resource *resource;
	const char *thread_name;
	bool endpoints, fibers;
} label_job;

/* Datadog has no sample type for operations. */
unsigned datadog_profile_unwanted_kinds(void)
{
	bool io = settings_flag(settings_variable("DD_PROFILING_EXPERIMENTAL_IO_ENABLED"), true);
	return io ? SONDE_KIND(OPERATION) : CALL_KINDS;
}

bool datadog_profile_has_endpoints(void)
{
	return settings_flag(settings_variable("DD_PROFILING_ENDPOINT_COLLECTION_ENABLED"), true);
}

bool datadog_profile_has_timeline(const profile *p, const profile_segment *segment)
{
	return profile_has_probe(p, segment, "timeline") &&
		settings_flag(settings_variable("DD_PROFILING_TIMELINE_ENABLED"), true);
}

/* Datadog shows only these waits. */
static const char *wait_name(const char *function)
{
	static const char *const sleeps[] = {"sleep", "usleep", "time_nanosleep", "time_sleep_until"};
	for (size_t i = 0; i < COUNT_OF(sleeps); i++) {
		if (strcmp(function, sleeps[i]) == 0) {
			return "sleeping";
		}
	}
	return text_ends_with(function, "_select") ? "select" : NULL;
}

static bool is_fiber_marker(const profile *p, function_id id)
{
	return profile_function_at(p, id)->kind == SONDE_FUNCTION_MARKER &&
		strcmp(profile_function_name(p, id), SONDE_MARKER_FIBER) == 0;
}

/* The entry function of the innermost fiber, or "". */
static const char *fiber_name(const profile *p, stack_id stack)
{
	for (function_id callee = 0; stack; stack = profile_stack_parent(p, stack)) {
		function_id function = profile_stack_leaf(p, stack)->function;
		if (is_fiber_marker(p, function)) {
			return profile_function_name(p, callee);
		}
		callee = function;
	}
	return "";
}

/* The marker, with the file and line of the stack's innermost PHP code if it has any. */
static frame_id placed_marker(profile *p, const char *name, stack_id stack)
{
	for (; stack; stack = profile_stack_parent(p, stack)) {
		profile_frame place = *profile_stack_leaf(p, stack);
		profile_function marker = {.file = profile_function_at(p, place.function)->file, .kind = SONDE_FUNCTION_MARKER};
		if (marker.file) {
			/* Under one name, a marker without a file would be taken for one that has a file. */
			char *own_name = memory_printf("%s %s", name, profile_string(p, marker.file));
			marker.name = profile_add_string(p, own_name);
			marker.short_name = profile_add_string(p, name);
			free(own_name);
			return profile_add_frame(p, profile_add_function(p, &marker), place.line);
		}
	}
	return profile_add_marker(p, name);
}

void datadog_profile_add_event(profile *p, backend_upload *upload, const profile_event *event, labels_id labels)
{
	static const struct {
		const char *name, *frame, *text_key;
	} forms[] = {
		[SONDE_EVENT_IDLE] = {"idle", "[idle]", ""},
		[SONDE_EVENT_GC] = {"gc", "[gc]", "gc reason"},
		[SONDE_EVENT_COMPILE] = {"compilation", "[include]", "filename"},
		[SONDE_EVENT_EVAL] = {"compilation", "[eval]", ""},
		[SONDE_EVENT_FATAL] = {"fatal", "[fatal]", "message"},
		[SONDE_EVENT_OPCACHE_RESTART] = {"opcache_restart", "[opcache restart]", "reason"},
		[SONDE_EVENT_THREAD_START] = {"thread start", "[thread start]", ""},
		[SONDE_EVENT_THREAD_STOP] = {"thread stop", "[thread stop]", ""},
	};
	const char *text = profile_string(p, event->text);
	size_t form = event->kind == EVENT_WAIT ? SONDE_EVENT_IDLE : (size_t) event->kind;
	if (form >= COUNT_OF(forms) || (event->kind == EVENT_WAIT && !wait_name(text))) {
		return;
	}
	labels = identity_set(p, labels, "event", event->kind == EVENT_WAIT ? wait_name(text) : forms[form].name);
	labels = identity_set(p, labels, "fiber", fiber_name(p, event->stack));
	cells *to = &upload->resource.cells;
	cell_detail detail;
	memset(&detail, 0, sizeof(detail));
	detail.thread = event->thread;
	detail.time = event->start + event->duration;
	cell_key key = {.labels = identity_set(p, labels, forms[form].text_key, text), .kind = KIND_EVENT};
	stack_id place = event->kind == EVENT_WAIT ? 0 : event->stack;
	key.stack = profile_add_stack(p, 0, placed_marker(p, forms[form].frame, place));
	key.detail = cells_add_detail(to, &detail);
	/* A sample without a value would be dropped, so an instant lasts a nanosecond. */
	cells_add(to, (cell){key, {MAX(event->duration, 1), event->count}});
	if (event->kind == SONDE_EVENT_GC) {
		key.kind = KIND_EVENT_VALUE;
		cells_add(to, (cell){key, {event->value, 0}});
	}
	time_span_include(&upload->resource.span, detail.time, detail.time + 1);
}

static void name_function(buffer *to, const profile *p, const profile_function *function)
{
	if (function->kind == SONDE_FUNCTION_BUILTIN && function->extension) {
		buffer_printf(to, "%s|", profile_string(p, function->extension));
	}
	string_id name = function->kind == SONDE_FUNCTION_MARKER ? function->short_name : function->name;
	buffer_add_text(to, function->kind == SONDE_FUNCTION_FILE ? "<?php" : profile_string(p, name));
}

static int64_t span_number(const uint8_t id[SONDE_SPAN_ID_SIZE])
{
	uint64_t bits;
	memcpy(&bits, id, sizeof(bits));
	return (int64_t) be64toh(bits);
}

static void write_labels(pprof_writer *writer, const cell_row *row, void *context)
{
	const label_job *job = context;
	const profile *p = job->profile;
	const cell_key *key = &row->key;
	const cell_detail *detail = cells_detail(&job->resource->cells, key->detail);
	pprof_add_number(writer, "thread id", (int64_t) detail->thread, "id");
	pprof_add_label(writer, "thread name", job->thread_name);
	if (detail->time) {
		pprof_add_number(writer, "end_timestamp_ns", detail->time, NULL);
	}
	if (detail->span.has_span) {
		pprof_add_number(writer, "local root span id", span_number(detail->root_id), NULL);
		pprof_add_number(writer, "span id", span_number(detail->span.span_id), NULL);
	}
	if (job->fibers) {
		pprof_add_label(writer, "fiber", fiber_name(p, key->stack));
	}
	if (key->kind == KIND_EVENT && profile_label_value(p, key->labels, "gc reason")) {
		pprof_add_number(writer, "gc runs", row->values[KIND_EVENT][1], "count");
		pprof_add_number(writer, "gc collected", row->values[KIND_EVENT_VALUE][0], "count");
	}

	profile_labels labels = profile_labels_at(p, key->labels);
	for (size_t i = 0; i < labels.count; i++) {
		const char *name = profile_string(p, labels.items[i].key), *value = profile_string(p, labels.items[i].value);
		if (strcmp(name, "endpoint") == 0) {
			pprof_add_label(writer, "trace endpoint", job->endpoints ? value : "");
		} else if (strcmp(name, "exception") == 0) {
			pprof_add_label(writer, "exception type", value);
		} else if (strcmp(name, LABEL_IO_KIND) != 0 && !profile_has_label(p, job->resource->labels, labels.items[i])) {
			pprof_add_pair(writer, labels.items[i]);
		}
	}
}

/* Returns how many. */
static size_t add_io_columns(profile *p, export_column *columns, profile_label *conditions)
{
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(io_types); i++, count += 2) {
		bool writes = io_types[i].writes, is_time = io_types[i].is_time;
		measure amount = {writes ? SONDE_KIND(IO_WRITE) : SONDE_KIND(IO_READ), is_time};
		columns[count] = (export_column){io_types[i].name, is_time ? "nanoseconds" : "bytes", amount};
		columns[count + 1] = (export_column){io_types[i].twin, "count", {1U << KIND_IO_CALLS, writes}};
		conditions[count].key = profile_add_string(p, LABEL_IO_KIND);
		conditions[count].value = profile_add_string(p, io_types[i].medium);
		conditions[count + 1] = conditions[count];
	}
	return count;
}

size_t datadog_profile_write(buffer *to, profile *p, const backend_upload *upload, size_t *next)
{
	const resource *from = &upload->resource;
	const char *sapi = profile_string(p, profile_label_value(p, from->meta, "sapi"));
	label_job job = {p, from, *sapi ? sapi : "php", datadog_profile_has_endpoints(), false};
	for (function_id id = 1; id < profile_function_count(p) && !job.fibers; id++) {
		job.fibers = is_fiber_marker(p, id);
	}

	unsigned kinds = 0;
	ARRAY_EACH (each, from->cells) {
		kinds |= 1U << each->key.kind;
	}
	export_column columns[COLUMNS_MAX];
	profile_label conditions[COLUMNS_MAX] = {{0}};
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(all_columns); i++) {
		unsigned own = all_columns[i].column.measure.kinds;
		if (!all_columns[i].probe || (kinds & own) ||
			(own == 1U << KIND_EVENT ? datadog_profile_has_timeline(p, upload->first)
									 : profile_has_probe(p, upload->first, all_columns[i].probe))) {
			columns[count++] = all_columns[i].column;
		}
	}
	if (kinds & IO_KINDS) {
		count += add_io_columns(p, columns + count, conditions + count);
	}
	pprof_layout layout = {
		.columns = columns,
		.column_count = count,
		.default_column = 1,
		.conditions = conditions,
		.period_type = "wall-time",
		.period_unit = "nanoseconds",
		.period = resource_period(from, p),
		.style = {.max_depth = DEPTH_MAX, .name = name_function},
		.max_size = SIZE_MAX_PLAIN,
		.labels = write_labels,
		.context = &job,
	};
	return pprof_write(to, p, from, next, &layout);
}
