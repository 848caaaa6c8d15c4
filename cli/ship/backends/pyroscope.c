/* Grafana Pyroscope's Push API: a Connect call whose body is a bare PushRequest. */
#include <string.h>

#include "ship/backends/backend.h"
#include "output/export/pprof.h"
#include "output/export/protobuf.h"

/* clang-format off */
enum {
	PUSH_SERIES = 1, SERIES_LABEL = 1, SERIES_SAMPLE = 2, PAIR_NAME = 1, PAIR_VALUE = 2, SAMPLE_PROFILE = 1,
};
/* clang-format on */

/* Under the server's default limits: 16,000 samples, a burst of 2 MB, and 1,000 frames, past which it cuts the leaf. */
#define SAMPLES_MAX 15000
#define SIZE_MAX_PLAIN 1500000
#define DEPTH_MAX 1000

/* A profile's id is NAME:TYPE:UNIT:PERIOD_TYPE:PERIOD_UNIT. Where Grafana knows one for the data, it is that. */
typedef struct {
	const char *content, *name, *period_type, *period_unit;
	export_column columns[2];
} profile_kind;

static const profile_kind kinds[] = {
	{"CPU profile", "process_cpu", "cpu", "nanoseconds", {{"cpu", "nanoseconds", {SONDE_KIND(CPU), 0}}}},
	{"wall-time profile", "wall", "wall", "nanoseconds", {{"wall", "nanoseconds", {TIME_KINDS, 0}}}},
	{"allocation profile", "memory", "space", "bytes",
		{{"alloc_objects", "count", {SONDE_KIND(ALLOC), 1}}, {"alloc_space", "bytes", {SONDE_KIND(ALLOC), 0}}}},
	{"heap profile", "memory", "space", "bytes",
		{{"inuse_objects", "count", {SONDE_KIND(HEAP), 1}}, {"inuse_space", "bytes", {SONDE_KIND(HEAP), 0}}}},
	{"exception profile", "process_cpu", "cpu", "nanoseconds", {{"exception", "count", {SONDE_KIND(EXCEPTION), 0}}}},
	/* Last, so that it is these that a limit on series keeps out. */
	{"operations profile", "operations", "operations", "count", {{"operations", "count", {SONDE_KIND(OPERATION), 0}}}},
	{"profile of bytes read", "io", "space", "bytes", {{"io_read", "bytes", {SONDE_KIND(IO_READ), 0}}}},
	{"profile of bytes written", "io", "space", "bytes", {{"io_write", "bytes", {SONDE_KIND(IO_WRITE), 0}}}},
	{"profile of retained memory", "memory", "space", "bytes",
		{{"retained_space", "bytes", {SONDE_KIND(RETAINED), 0}}}},
};

typedef struct {
	const profile *profile;
	const resource *resource;
	labels_id series;
	bool trace_ids;
} push;

/* A series' label would win over a sample's, so the series gets only what every sample has. */
static labels_id series_labels(profile *p, const resource *of)
{
	labels_id series = of->labels;
	map checked = {0};
	for (size_t i = 0; i < of->cells.count; i++) {
		labels_id labels = of->cells.items[i].key.labels;
		if (!(*map_at(&checked, labels))++) {
			series = profile_common_labels(p, series, labels);
		}
	}
	map_free(&checked);
	return series;
}

static void write_sample_labels(pprof_writer *writer, const cell_row *row, void *context)
{
	const push *job = context;
	const profile *p = job->profile;
	profile_labels labels = profile_labels_at(p, row->key.labels);
	for (size_t i = 0; i < labels.count; i++) {
		if (!profile_has_label(p, job->series, labels.items[i])) {
			pprof_add_pair(writer, labels.items[i]);
		}
	}
	pprof_add_span(writer, &cells_detail(&job->resource->cells, row->key.detail)->span, job->trace_ids);
}

static void write_pair(buffer *to, const char *name, const char *value)
{
	size_t pair = protobuf_begin(to, SERIES_LABEL);
	protobuf_text(to, PAIR_NAME, name);
	protobuf_text(to, PAIR_VALUE, value);
	protobuf_end(to, pair);
}

static void write_push(buffer *to, const push *job, const profile_kind *kind, const buffer *pprof)
{
	const profile *p = job->profile;
	string_id service = profile_label_value(p, job->resource->labels, "service");
	size_t series = protobuf_begin(to, PUSH_SERIES);
	write_pair(to, "__name__", kind->name);
	write_pair(to, "__delta__", "false"); /* or version 1 takes allocations for running totals */
	write_pair(to, "service_name", service ? profile_string(p, service) : "php");
	write_pair(to, "pyroscope_spy", "sonde");
	profile_labels labels = profile_labels_at(p, job->series);
	for (size_t i = 0; i < labels.count; i++) {
		const char *key = profile_string(p, labels.items[i].key);
		if (strcmp(key, "service") != 0) {
			write_pair(to, key, profile_string(p, labels.items[i].value));
		}
	}
	size_t sample = protobuf_begin(to, SERIES_SAMPLE);
	protobuf_bytes(to, SAMPLE_PROFILE, pprof->data, pprof->length);
	protobuf_end(to, sample);
	protobuf_end(to, series);
}

/* One profile a request, because those of a batch fail separately behind one status. Each part of a split profile has
 * a time of its own. The kinds can share those times, since they share no series. */
static void encode(profile *p, const backend_upload *upload, backend_sink *sink)
{
	const resource *from = &upload->resource;
	push job = {p, from, series_labels(p, from), settings_flag(settings_get(sink->settings, SETTING_TRACE_IDS), false)};
	ARRAY(int64_t) times = {0};
	for (const profile_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
		size_t column_count = kind->columns[1].name ? 2 : 1;
		pprof_layout layout = {
			.columns = kind->columns,
			.column_count = column_count,
			.default_column = column_count - 1,
			.period_type = kind->period_type,
			.period_unit = kind->period_unit,
			.period = strcmp(kind->period_unit, "nanoseconds") == 0 ? resource_period(from, p) : 1,
			.style = {.max_depth = DEPTH_MAX, .root_frames = DEPTH_MAX / 4},
			.max_samples = SAMPLES_MAX,
			.max_size = SIZE_MAX_PLAIN,
			.labels = write_sample_labels,
			.context = &job,
		};
		for (size_t next = 0, part = 0; next < from->cells.count; part++) {
			if (part == times.count) {
				ARRAY_PUSH(
					times, dates_take(sink->dates, from->span.first, from->span.last - resource_period(from, p)));
			}
			layout.time = times.items[part];
			buffer pprof = {0}, body = {0};
			if (pprof_write(&pprof, p, from, &next, &layout)) {
				write_push(&body, &job, kind, &pprof);
				sink->take(sink, upload, &(backend_request){&body, "application/proto", false, kind->content});
			}
			buffer_free(&pprof);
			buffer_free(&body);
		}
	}
	ARRAY_FREE(times);
}

static backend_address address(void)
{
	return (backend_address){.url.text = "http://localhost:4040"};
}

const backend backend_pyroscope = {
	.name = "pyroscope",
	.path = "/push.v1.PusherService/Push",
	.max_age = 55 * (60 * NS_PER_SECOND), /* it refuses what is an hour old */
	.labels_make_series = true,
	.series_refusal = "active series limit",
	.takes_waves = true,
	.takes_retained = true,
	.address = address,
	.encode = encode,
};
