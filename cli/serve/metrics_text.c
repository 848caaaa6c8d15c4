#include "serve/metrics_text.h"

#include <inttypes.h>
#include <stdio.h>

#define MILLION 1000000
#define PROBE(name) (1U << METRICS_PROBE_##name)

typedef enum {
	ONE_SERIES,
	BY_PROBE,
	BY_KIND,
	DURATION_BUCKETS,
	MEMORY_BUCKETS,
} family_shape;

/* What each row has of one name. */
typedef struct {
	const char *name, *help;
	metric first;
	family_shape shape;
	unsigned probe; /* that measures it; 0 for what the records of requests hold */
	bool is_time;
} family;

/* The names and labels are released. */
static const family families[] = {
	{"sonde_requests_total", "Requests that have finished.", .first = METRIC_REQUESTS},
	{"sonde_request_errors_total", "Requests that finished with a status of 500 or above.", .first = METRIC_ERRORS},
	{"sonde_unfinished_requests_total", "Requests whose end was never recorded, as when the process is killed.",
		.first = METRIC_UNFINISHED},
	{"sonde_request_duration_seconds", "How long finished requests took, with any work after the response.",
		METRIC_DURATION, DURATION_BUCKETS, .is_time = true},
	{"sonde_cpu_seconds_total", "CPU time of finished requests.", METRIC_CPU, .is_time = true},
	{"sonde_request_peak_memory_bytes", "The most memory that each finished request used.", METRIC_PEAK_MEMORY,
		.shape = MEMORY_BUCKETS},
	{"sonde_allocated_bytes_total", "Memory allocated, as estimated from samples.", METRIC_ALLOCATED,
		.probe = PROBE(ALLOC)},
	{"sonde_fatal_errors_total", "Fatal errors of any cause.", METRIC_FATAL_ERRORS, .probe = PROBE(TIMELINE)},
	{"sonde_memory_limit_deaths_total", "Fatal errors at memory_limit.", METRIC_MEMORY_DEATHS,
		.probe = PROBE(TIMELINE)},
	{"sonde_operations_total", "Calls of operations, such as queries.", METRIC_CALLS, BY_KIND,
		.probe = PROBE(OPERATIONS)},
	{"sonde_operation_seconds_total", "Time in operations.", METRIC_CALL_TIME, BY_KIND, PROBE(OPERATIONS), true},
	{"sonde_operation_failures_total", "Calls of operations that failed.", METRIC_CALL_FAILURES, BY_KIND,
		.probe = PROBE(OPERATIONS)},
	{"sonde_measured_requests_total", "Finished requests for which a probe was on.", METRIC_MEASURED,
		.shape = BY_PROBE},
};

/* Where the lines of one family and one row go. */
typedef struct {
	buffer *to;
	const family *family;
	const char *labels;
	const int64_t *values;
} series;

static void add_heading(buffer *to, const char *name, const char *type, const char *help)
{
	buffer_printf(to, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Microseconds become seconds, with no rounding and no zeros at the end. */
static units_text number(int64_t value, bool is_time)
{
	units_text result;
	int64_t whole = is_time ? value / MILLION : value, fraction = is_time ? value % MILLION : 0;
	int length = snprintf(result.text, sizeof(result.text), "%" PRId64 ".%06" PRId64, whole, fraction);
	while (result.text[length - 1] == '0') {
		length--;
	}
	result.text[length - !fraction] = 0;
	return result;
}

/* The profile has made it valid UTF-8. */
static void add_label(buffer *to, const char *key, const char *value)
{
	buffer_printf(to, "%s=\"", key);
	for (; *value; value++) {
		if (*value == '\\' || *value == '"' || *value == '\n') {
			buffer_add_byte(to, '\\');
		}
		buffer_add_byte(to, *value == '\n' ? 'n' : *value);
	}
	buffer_add_text(to, "\",");
}

static char *labels_of(const metrics_row *row)
{
	static const char *const type_names[] = {
		[SONDE_REQUEST_WEB] = "web",
		[SONDE_REQUEST_SCRIPT] = "script",
		[SONDE_REQUEST_JOB] = "job",
		[PROFILE_NO_REQUEST] = "none",
	};
	buffer text = {0};
	add_label(&text, "service", row->name.service);
	add_label(&text, "endpoint", row->name.endpoint);
	buffer_printf(&text, "type=\"%s\",generation=\"%" PRId64 "\"", type_names[row->name.type], row->generation);
	return text.data;
}

static void add_plain(const series *of, const char *suffix, units_text value)
{
	buffer_printf(of->to, "%s%s{%s} %s\n", of->family->name, suffix, of->labels, value.text);
}

static void add_labelled(const series *of, const char *suffix, const char *key, const char *label, units_text value)
{
	buffer_printf(of->to, "%s%s{%s,%s=\"%s\"} %s\n", of->family->name, suffix, of->labels, key, label, value.text);
}

static void add_histogram(const series *of, metric buckets, const int64_t *bounds, size_t count)
{
	int64_t so_far = 0;
	for (size_t i = 0; i <= count; i++) {
		units_text bound = i < count ? number(bounds[i], of->family->is_time) : (units_text){"+Inf"};
		so_far += of->values[buckets + i];
		add_labelled(of, "_bucket", "le", bound.text, number(so_far, false));
	}
	add_plain(of, "_sum", number(of->values[of->family->first], of->family->is_time));
	add_plain(of, "_count", number(so_far, false));
}

static void add_series(const series *of)
{
	const int64_t *own = of->values + of->family->first;
	switch (of->family->shape) {
		case ONE_SERIES:
			add_plain(of, "", number(*own, of->family->is_time));
			break;
		case BY_PROBE:
			for (metrics_probe probe = 0; probe < METRICS_PROBES; probe++) {
				add_labelled(of, "", "probe", metrics_probe_names[probe], number(own[probe], false));
			}
			break;
		case BY_KIND:
			/* Queries are there from the start, so that rate() sees an endpoint's first. */
			for (sonde_operation_kind kind = 0; kind < SONDE_OPERATION_KINDS; kind++) {
				if (kind == SONDE_OPERATION_SQL || of->values[METRIC_CALLS + kind] ||
					of->values[METRIC_CALL_TIME + kind] || of->values[METRIC_CALL_FAILURES + kind]) {
					add_labelled(
						of, "", "kind", sonde_operation_kind_name(kind), number(own[kind], of->family->is_time));
				}
			}
			break;
		case DURATION_BUCKETS:
			add_histogram(of, METRIC_DURATIONS, metrics_duration_bounds, COUNT_OF(metrics_duration_bounds));
			break;
		case MEMORY_BUCKETS:
			add_histogram(of, METRIC_PEAKS, metrics_memory_bounds, COUNT_OF(metrics_memory_bounds));
			break;
	}
}

static void add_rows(buffer *to, const metrics_rows *rows)
{
	ARRAY(char *) labels = {0};
	ARRAY_EACH (row, rows->all) {
		ARRAY_PUSH(labels, labels_of(*row));
	}
	for (const family *each = families; each < families + COUNT_OF(families); each++) {
		bool is_histogram = each->shape == DURATION_BUCKETS || each->shape == MEMORY_BUCKETS;
		add_heading(to, each->name, is_histogram ? "histogram" : "counter", each->help);
		for (size_t i = 0; i < labels.count; i++) {
			const metrics_row *row = rows->all.items[i];
			if (each->probe ? (row->sums.probes & each->probe) != 0 : row->name.type != PROFILE_NO_REQUEST) {
				add_series(&(series){to, each, labels.items[i], row->sums.values});
			}
		}
	}
	ARRAY_EACH (text, labels) {
		free(*text);
	}
	ARRAY_FREE(labels);
}

static void add_losses(buffer *to, const char *labels, const metrics_counter *counter, const metrics_state *state)
{
	static const family dropped = {"sonde_dropped_total",
		.help = "What PHP processes could not record, because a buffer was full or the spool could not be written."};
	static const family evicted = {"sonde_evicted_recordings_total",
		.help = "Recordings that left the spool before they were read to their end, at least."};
	add_heading(to, dropped.name, "counter", dropped.help);
	for (size_t i = 0; i < COUNT_OF(metrics_drops); i++) {
		add_labelled(&(series){to, &dropped, .labels = labels}, "", "what", metrics_drops[i],
			number(counter->dropped[i], false));
	}
	add_heading(to, evicted.name, "counter", evicted.help);
	add_plain(&(series){to, &evicted, .labels = labels}, "", number(state->evicted, false));
}

static void add_overhead(buffer *to, const char *labels, const overhead *of)
{
	static const family parts = {
		"sonde_overhead_cpu_seconds_total", .help = "CPU time that Sonde took in PHP's processes."};
	static const family base = {"sonde_overhead_base_cpu_seconds_total",
		.help = "CPU time of requests in the processes that measured Sonde's."};
	add_heading(to, parts.name, "counter", parts.help);
	for (self_cost part = 0; part < SELF_COST_BASE; part++) {
		if (overhead_has(of, part)) {
			add_labelled(&(series){to, &parts, .labels = labels}, "", "part", self_cost_name(part),
				number(of->times[part], true));
		}
	}
	add_heading(to, base.name, "counter", base.help);
	if (overhead_has(of, SELF_COST_BASE)) {
		const series split = {to, &base, .labels = labels};
		add_labelled(&split, "", "hooks", "measured", number(of->times[SELF_COST_BASE] - of->base_without_hooks, true));
		add_labelled(&split, "", "hooks", "unmeasured", number(of->base_without_hooks, true));
	}
}

static void add_gauge(buffer *to, const char *name, const char *help, units_text value)
{
	add_heading(to, name, "gauge", help);
	buffer_printf(to, "%s %s\n", name, value.text);
}

void metrics_write_text(buffer *to, const metrics_counter *counter, const metrics_state *state)
{
	add_rows(to, &counter->table.shown);
	char *generation = memory_printf("generation=\"%" PRId64 "\"", state->began / NS_PER_MS);
	add_losses(to, generation, counter, state);
	add_overhead(to, generation, &counter->overhead);
	free(generation);
	add_gauge(to, "sonde_damaged_files", "Files in the spool that cannot be read, wholly or in part.",
		number(state->damaged, false));
	add_gauge(to, "sonde_endpoints", "Endpoints that have series of their own.",
		number((int64_t) counter->table.endpoints, false));
	add_gauge(to, "sonde_endpoints_limit", "The most endpoints that can have series of their own.",
		number(METRICS_ENDPOINTS_MAX, false));
	if (state->written) {
		add_gauge(to, "sonde_last_write_timestamp_seconds", "When PHP last wrote to a recording.",
			number(state->written / NS_PER_US, true));
	}
	add_gauge(to, "sonde_last_read_timestamp_seconds", "When the recordings were read for these figures.",
		number(state->scanned / NS_PER_US, true));
}
