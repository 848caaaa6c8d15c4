#include "ship/batch.h"

#include <string.h>

#include "ship/backends/identity.h"
#include "read/reader.h"

#define MEMORY_MAX (44 << 20)
#define ROW_COST 140 /* the row, its key, and their places in tables */
#define NAME_COST 96
#define SHEET_COST 16384
#define SEGMENT_COST 512

/* A backlog is cut into windows, so that it lands at its own time. Narrower ones would only multiply requests. */
#define WINDOW_MIN (60 * NS_PER_SECOND)

/* The last live heap of one thread in one sheet. */
typedef struct {
	backend_sheet *sheet;
	int64_t time, valid_at;
	uint64_t thread;
	labels_id labels;
	ARRAY(profile_heap_entry) entries;
} snapshot;

struct batch {
	const agent_config *config;
	const backend *backend;
	series_limits *limits;
	profile *profile;
	int64_t now, window_width, oldest;
	labels_id defaults;
	ARRAY(labels_id) completed; /* by a recording's label set: what is sent for it, + 1 */
	map sample_labels; /* the back end's cache */
	ARRAY(backend_sheet *) sheets;
	map sheet_places; /* service and window to an index + 1 */
	intern_table snapshot_keys;
	ARRAY(snapshot) snapshots;
	size_t rows;
	batch_losses losses;

	catalog *ranges;
	batch_finding *findings; /* NULL while old heaps are read */
	size_t next_range;

	/* Of the segment that is being read. */
	const profile_segment *segment;
	labels_id labels, service;
	bool timeline;
	backend_sheet *sheet; /* the last one used, or NULL */
	uint32_t window;
};

batch *batch_new(const agent_config *config, series_limits *limits, int64_t now)
{
	batch *created = memory_alloc(1, sizeof(*created));
	*created = (batch){
		.config = config,
		.backend = config->to.backend,
		.limits = limits,
		.profile = profile_new(),
		.now = now,
		.window_width = config->interval > WINDOW_MIN ? config->interval : WINDOW_MIN,
		.oldest = config->max_age ? now - config->max_age : INT64_MIN,
	};
	created->defaults = identity_from_environment(created->profile, created->backend);
	return created;
}

static labels_id complete_labels(batch *in, labels_id labels)
{
	labels_id *known = ARRAY_AT(in->completed, labels);
	if (!*known) {
		labels_id whole = identity_overlay(in->profile, in->defaults, labels);
		*known = (in->backend->labels_make_series ? series_fit(in->limits, in->profile, whole) : whole) + 1;
	}
	return *known - 1;
}

/* Window 0 reaches back further than an interval, so that an agent that keeps up makes one sheet a service. */
static uint32_t window_of(const batch *in, int64_t time)
{
	if (time >= in->now - in->window_width * 3 / 2) {
		return 0;
	}
	return (uint32_t) (((uint64_t) in->now - (uint64_t) time) / (uint64_t) in->window_width);
}

static backend_sheet *sheet_at(batch *in, int64_t time)
{
	uint32_t window = window_of(in, time);
	if (in->sheet && in->window == window) {
		return in->sheet;
	}
	uint64_t *place = map_at(&in->sheet_places, MAP_KEY(in->service, window));
	if (!*place) {
		backend_sheet *created = memory_alloc(1, sizeof(*created));
		*created = (backend_sheet){.tally.labels = in->labels, .first = in->segment};
		created->service = profile_string(in->profile, profile_label_value(in->profile, in->labels, "service"));
		ARRAY_PUSH(in->sheets, created);
		*place = in->sheets.count;
	}
	backend_sheet *sheet = in->sheets.items[*place - 1];
	if (sheet->last != in->segment) {
		sheet->last = in->segment;
		sheet->several_processes |= memcmp(sheet->first->process_id, in->segment->process_id, SONDE_ID_SIZE) != 0;
		sheet->tally.labels = tally_common_labels(in->profile, sheet->tally.labels, in->labels);
		tally_add_segment(&sheet->tally, in->profile, in->segment);
	}
	in->window = window;
	return in->sheet = sheet;
}

static bool has_room_for_detail(batch *in, const backend_sheet *sheet)
{
	bool room = sheet->detail < in->config->max_detail;
	in->losses.merged_detail |= !room && in->config->max_detail;
	return room;
}

static void take_segment(void *context, const profile_segment *segment)
{
	batch *in = context;
	profile *p = in->profile;
	while (memcmp(in->ranges->segments.items[in->next_range].id, segment->id, SONDE_ID_SIZE) != 0) {
		in->next_range++;
	}
	if (in->findings) {
		in->findings[in->next_range].found = true;
	}
	in->next_range++;
	in->segment = segment;
	in->sheet = NULL;
	in->labels = complete_labels(in, segment->labels);
	if (in->backend->unnamed_service && !profile_label_value(p, in->labels, "service")) {
		in->labels = identity_set(p, in->labels, "service", in->backend->unnamed_service(p, segment));
	}
	/* Where a sample's labels are as good as a profile's, workers merge even if their own labels differ. */
	in->service = in->backend->labels_make_series ? identity_of_service(p, in->labels) : in->labels;
	in->timeline = in->backend->wants_timeline && in->backend->wants_timeline(p, segment);
}

static void take_sample(void *context, const profile_sample *sample)
{
	batch *in = context;
	if (sample->kind == SAMPLE_HEAP || sample->kind == SAMPLE_HEAP_PEAK) {
		return;
	}
	if (sample->time < in->oldest) {
		in->losses.aged_samples++;
		return;
	}
	backend_sheet *sheet = sheet_at(in, sample->time);
	tally_key key = {.stack = sample->stack, .labels = complete_labels(in, sample->labels)};
	if (in->backend->sample_labels) {
		key.labels = in->backend->sample_labels(in->profile, &in->sample_labels, sample, key.labels);
	}
	bool detailed = (sample->span->has_span || in->backend->keeps_threads) && has_room_for_detail(in, sheet);
	if (detailed) {
		key.span = tally_add_span(&sheet->tally, sample);
		key.thread = in->backend->keeps_threads ? sample->thread : 0;
		key.time = in->timeline && sample->kind != SAMPLE_ALLOC ? sample->time : 0;
	}
	size_t before = sheet->tally.rows.count;
	tally_add_sample(&sheet->tally, key, sample);
	size_t added = sheet->tally.rows.count - before;
	sheet->detail += detailed ? added : 0;
	in->rows += added;
}

static void take_request(void *context, const profile_request *request)
{
	batch *in = context;
	int64_t end = request->start + request->duration;
	if (request->finished && request->endpoint && end >= in->oldest) {
		backend_sheet *sheet = sheet_at(in, end);
		++*map_at(&sheet->endpoints, request->endpoint);
		tally_cover(&sheet->tally, end);
	}
}

static void take_event(void *context, const profile_event *event)
{
	batch *in = context;
	int64_t end = event->start + event->duration;
	if (!in->timeline || end < in->oldest) {
		return;
	}
	backend_sheet *sheet = sheet_at(in, end);
	if (event->kind == SONDE_EVENT_FATAL || event->kind == SONDE_EVENT_OPCACHE_RESTART ||
		has_room_for_detail(in, sheet)) {
		size_t before = sheet->tally.rows.count;
		in->backend->add_event(in->profile, sheet, event, complete_labels(in, event->labels));
		sheet->detail += sheet->tally.rows.count - before;
		in->rows += sheet->tally.rows.count - before;
	}
}

static void take_heap(void *context, const profile_heap *heap)
{
	batch *in = context;
	if (heap->kind != SONDE_HEAP_LIVE) {
		return;
	}
	size_t range = in->next_range - 1;
	int64_t valid_at = in->findings ? heap->time : in->ranges->segments.items[range].modified;
	if (in->findings) {
		in->findings[range].has_heap = true;
	}
	if (valid_at < in->oldest) {
		return;
	}
	struct {
		backend_sheet *sheet;
		uint64_t thread;
		uint8_t process_id[SONDE_ID_SIZE];
	} key = {.sheet = sheet_at(in, valid_at), .thread = heap->thread};
	memcpy(key.process_id, heap->segment->process_id, SONDE_ID_SIZE);
	uint32_t id = intern_add(&in->snapshot_keys, &key, sizeof(key));
	snapshot *last = ARRAY_AT(in->snapshots, id);
	if (last->sheet && last->time > heap->time) {
		return;
	}
	last->sheet = key.sheet;
	last->time = heap->time;
	last->valid_at = valid_at;
	last->thread = in->backend->keeps_threads ? heap->thread : 0;
	last->labels = in->labels;
	last->entries.count = 0;
	for (size_t i = 0; i < heap->count; i++) {
		ARRAY_PUSH(last->entries, heap->entries[i]);
	}
}

/* A counter has no time, and goes with the data before it. */
static void take_counter(void *context, const profile_segment *segment, string_id name, int64_t increase)
{
	batch *in = context;
	backend_sheet *sheet = in->sheet ? in->sheet : sheet_at(in, in->now);
	*map_at(&sheet->counters, name) += (uint64_t) increase;
}

static bool is_full(const batch *of)
{
	const profile *p = of->profile;
	size_t names = p->strings.entries.count + p->frames.entries.count + p->label_sets.entries.count;
	size_t size = p->stacks.count * sizeof(profile_stack) + p->children.capacity * sizeof(map_entry) +
		of->rows * ROW_COST + names * NAME_COST + of->sheets.count * SHEET_COST + p->segments.count * SEGMENT_COST;
	return size >= MEMORY_MAX;
}

/* The reader looks at a process's ranges only when it gets to it. One long read is much cheaper than a read for each
 * process, because workers define the same stacks. */
static void end_process(void *context, const profile_segment *last)
{
	batch *in = context;
	catalog_segment *ranges = in->ranges->segments.items;
	for (size_t i = in->next_range; is_full(in) && i < in->ranges->segments.count; i++) {
		if (memcmp(ranges[i].process_id, last->process_id, SONDE_ID_SIZE) != 0) {
			ranges[i].to = ranges[i].from;
		}
	}
}

void batch_read(batch *into, catalog *ranges, batch_finding *findings)
{
	profile_visitor visitor = {
		.context = into,
		.segment = take_segment,
		.sample = take_sample,
		.request = take_request,
		.event = into->backend->add_event ? take_event : NULL,
		.heap = take_heap,
		.counter = take_counter,
		.process_end = end_process,
		.waits = true,
	};
	into->ranges = ranges;
	into->findings = findings;
	into->next_range = 0;
	reader_read(into->profile, ranges, &into->config->filter, &visitor, READER_WARN_DAMAGE);
}

void batch_read_heaps(batch *into, catalog *ranges)
{
	into->ranges = ranges;
	into->findings = NULL;
	into->next_range = 0;
	profile_visitor visitor = {.context = into, .segment = take_segment, .heap = take_heap};
	reader_read(into->profile, ranges, &into->config->filter, &visitor, 0);
}

static void add_snapshot(const snapshot *last)
{
	tally *to = &last->sheet->tally;
	for (size_t i = 0; i < last->entries.count; i++) {
		const profile_heap_entry *entry = &last->entries.items[i];
		tally_key key = {.kind = TALLY_HEAP, .stack = entry->stack, .labels = last->labels, .thread = last->thread};
		tally_add(to, &key, (int64_t[TALLY_VALUES]){entry->bytes, entry->blocks});
	}
	tally_cover(to, last->valid_at);
}

static int compare_sheets(const void *a, const void *b)
{
	return COMPARE((*(backend_sheet *const *) a)->tally.start, (*(backend_sheet *const *) b)->tally.start);
}

batch_losses batch_finish(batch *of, backend_sink *sink)
{
	for (size_t i = 0; i < of->snapshots.count; i++) {
		add_snapshot(&of->snapshots.items[i]);
		ARRAY_FREE(of->snapshots.items[i].entries);
	}
	ARRAY_SORT(of->sheets, compare_sheets);
	uint32_t *ranks = profile_rank_stacks(of->profile);
	for (size_t i = 0; i < of->sheets.count; i++) {
		backend_sheet *sheet = of->sheets.items[i];
		if (!sheet->tally.end) {
			tally_cover(&sheet->tally, of->now);
		}
		tally_sort(&sheet->tally, ranks);
		of->backend->encode(of->profile, sheet, sink);
		tally_free(&sheet->tally);
		map_free(&sheet->endpoints);
		map_free(&sheet->counters);
		free(sheet);
	}
	free(ranks);
	batch_losses losses = of->losses;
	ARRAY_FREE(of->completed);
	ARRAY_FREE(of->sheets);
	ARRAY_FREE(of->snapshots);
	map_free(&of->sample_labels);
	map_free(&of->sheet_places);
	intern_free(&of->snapshot_keys);
	profile_free(of->profile);
	free(of);
	return losses;
}
