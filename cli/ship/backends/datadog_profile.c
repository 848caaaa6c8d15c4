#include "ship/backends/datadog_profile.h"

#include <endian.h>
#include <string.h>

#include "ship/backends/identity.h"
#include "output/export/pprof.h"
#include "util/text.h"

#define SIZE_MAX_PLAIN (8 << 20)
#define DEPTH_MAX 512

static const tally_column all_columns[] = {
	{"sample", "count", MEASURE_SAMPLES},
	{"wall-time", "nanoseconds", MEASURE_WALL},
	{"cpu-time", "nanoseconds", MEASURE_CPU},
	{"alloc-samples", "count", MEASURE_ALLOC_BLOCKS},
	{"alloc-size", "bytes", MEASURE_ALLOC_BYTES},
	{"heap-live-samples", "count", MEASURE_HEAP_BLOCKS},
	{"heap-live-size", "bytes", MEASURE_HEAP_BYTES},
	{"timeline", "nanoseconds", MEASURE_EVENT_TIME},
	{"exception-samples", "count", MEASURE_EXCEPTIONS},
};

static const char *const probe_of_kind[] = {
	[TALLY_TIME] = "time",
	[TALLY_ALLOC] = "alloc",
	[TALLY_EXCEPTION] = "exceptions",
	[TALLY_HEAP] = "heap",
	[TALLY_EVENT] = "timeline",
};

typedef struct {
	const profile *profile;
	const tally *tally;
	const char *thread_name;
	bool endpoints, fibers;
} upload;

/* Unknown probes count as on. */
static bool has_probe(const char *probes, const char *name)
{
	return !*probes || strstr(probes, name);
}

bool datadog_profile_has_endpoints(void)
{
	return settings_flag(settings_variable("DD_PROFILING_ENDPOINT_COLLECTION_ENABLED"), true);
}

bool datadog_profile_has_timeline(const profile *p, const profile_segment *segment)
{
	return has_probe(profile_meta(p, segment, "probes"), "timeline") &&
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

void datadog_profile_add_event(profile *p, backend_sheet *sheet, const profile_event *event, labels_id labels)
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
	tally_key key = {
		.kind = TALLY_EVENT,
		.labels = identity_set(p, labels, forms[form].text_key, text),
		.thread = event->thread,
		.time = event->start + event->duration,
	};
	key.stack = profile_add_stack(p, 0, profile_add_marker(p, forms[form].frame));
	/* A sample without a value would be dropped, so an instant lasts a nanosecond. */
	int64_t values[TALLY_VALUES] = {event->duration ? event->duration : 1, event->count, event->value};
	tally_add(&sheet->tally, &key, values);
	tally_cover(&sheet->tally, key.time);
}

static void name_function(buffer *to, const profile *p, const profile_function *function)
{
	if (function->kind == SONDE_FUNCTION_BUILTIN && function->extension) {
		buffer_printf(to, "%s|", profile_string(p, function->extension));
	}
	buffer_add_text(to, function->kind == SONDE_FUNCTION_FILE ? "<?php" : profile_string(p, function->name));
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

static int64_t span_number(const uint8_t id[SONDE_SPAN_ID_SIZE])
{
	uint64_t bits;
	memcpy(&bits, id, sizeof(bits));
	return (int64_t) be64toh(bits);
}

static void write_labels(pprof_writer *writer, const tally_row *row, void *context)
{
	const upload *job = context;
	const profile *p = job->profile;
	const tally_key *key = &row->key;
	pprof_add_number(writer, "thread id", (int64_t) key->thread, "id");
	pprof_add_label(writer, "thread name", job->thread_name);
	if (key->time) {
		pprof_add_number(writer, "end_timestamp_ns", key->time, NULL);
	}
	const tally_span *span = tally_span_of(job->tally, row);
	if (span) {
		pprof_add_number(writer, "local root span id", span_number(span->root_id), NULL);
		pprof_add_number(writer, "span id", span_number(span->own.span_id), NULL);
	}
	if (job->fibers) {
		pprof_add_label(writer, "fiber", fiber_name(p, key->stack));
	}
	if (key->kind == TALLY_EVENT && profile_label_value(p, key->labels, "gc reason")) {
		pprof_add_number(writer, "gc runs", tally_value(row, MEASURE_EVENT_COUNT), "count");
		pprof_add_number(writer, "gc collected", tally_value(row, MEASURE_EVENT_VALUE), "count");
	}

	profile_labels labels = profile_labels_at(p, key->labels);
	for (size_t i = 0; i < labels.count; i++) {
		const char *name = profile_string(p, labels.items[i].key), *value = profile_string(p, labels.items[i].value);
		if (strcmp(name, "endpoint") == 0) {
			pprof_add_label(writer, "trace endpoint", job->endpoints ? value : "");
		} else if (strcmp(name, "exception") == 0) {
			pprof_add_label(writer, "exception type", value);
		} else if (!tally_has_label(p, job->tally->labels, labels.items[i])) {
			pprof_add_label(writer, name, value);
		}
	}
}

size_t datadog_profile_write(buffer *to, profile *p, const backend_sheet *sheet, size_t *next)
{
	const tally *from = &sheet->tally;
	const char *sapi = profile_string(p, profile_label_value(p, from->meta, "sapi"));
	upload job = {p, from, *sapi ? sapi : "php", datadog_profile_has_endpoints(), false};
	for (function_id id = 1; id < profile_function_count(p) && !job.fibers; id++) {
		job.fibers = is_fiber_marker(p, id);
	}

	/* The types of every probe that is on, so that they do not come and go from upload to upload. */
	bool wanted[COUNT_OF(probe_of_kind)] = {[TALLY_TIME] = true};
	for (size_t i = 0; i < from->rows.count; i++) {
		wanted[from->rows.items[i].key.kind] = true;
	}
	const char *probes = profile_meta(p, sheet->first, "probes");
	tally_column columns[COUNT_OF(all_columns)];
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(all_columns); i++) {
		size_t kind = all_columns[i].measure / TALLY_VALUES;
		if (wanted[kind] ||
			(kind == TALLY_EVENT ? datadog_profile_has_timeline(p, sheet->first)
								 : has_probe(probes, probe_of_kind[kind]))) {
			columns[count++] = all_columns[i];
		}
	}
	pprof_layout layout = {
		.columns = columns,
		.column_count = count,
		.default_column = 1,
		.period_type = "wall-time",
		.period_unit = "nanoseconds",
		.period = tally_period(from, p),
		.style = {.max_depth = DEPTH_MAX, .name = name_function},
		.max_size = SIZE_MAX_PLAIN,
		.labels = write_labels,
		.context = &job,
	};
	return pprof_write(to, p, from, next, &layout);
}
