#include "ship/batch.h"

#include <string.h>

#include "ship/backends/identity.h"
#include "read/reader.h"
#include "store/identity.h"

#define MEMORY_MAX (44 << 20)
#define ROW_COST 140 /* the row, its key, and their places in tables */
#define NAME_COST 96
#define UPLOAD_COST 16384
#define SEGMENT_COST 512

/* A backlog is cut into windows, so that it lands at its own time. Narrower ones would only multiply requests. */
#define WINDOW_MIN (60 * NS_PER_SECOND)

/* The last live heap, or the last retention, of one thread in one upload. */
typedef struct {
	backend_upload *upload;
	uint16_t kind; /* of sample */
	int64_t time, valid_at;
	uint64_t thread;
	labels_id labels;
	ARRAY(profile_heap_entry) entries;
} last_heap;

struct batch {
	const agent_config *config;
	const backend *backend;
	cardinality_limits *limits;
	profile *profile;
	int64_t now, window_width, oldest;
	unsigned unwanted_kinds;
	labels_id defaults;
	ARRAY(labels_id) completed; /* by a recording's label set: what is sent for it, + 1 */
	map completed_calls; /* the same for CALL_KINDS, by the set and the kind */
	map web_labels; /* the back end's cache */
	ARRAY(backend_upload *) uploads;
	map upload_places; /* service and window to an index + 1 */
	intern_table snapshot_keys;
	ARRAY(last_heap) snapshots;
	size_t rows;
	batch_losses losses;

	catalog *ranges;
	batch_finding *findings; /* NULL while old heaps are read */
	size_t next_range;

	/* Of the segment that is being read. */
	const profile_segment *segment;
	labels_id labels, service;
	bool timeline, host_is_label;
	backend_upload *upload; /* the last one used, or NULL */
	uint32_t window;
};

batch *batch_new(const agent_config *config, cardinality_limits *limits, int64_t now)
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
	created->profile->known_names = config->details;
	created->unwanted_kinds = HEAP_KINDS | (created->backend->unwanted_kinds ? created->backend->unwanted_kinds() : 0);
	created->defaults = identity_from_environment(created->profile, created->backend);
	return created;
}

static labels_id complete_labels(batch *in, labels_id labels)
{
	labels_id *known = ARRAY_AT(in->completed, labels);
	if (!*known) {
		labels_id whole = identity_overlay(in->profile, in->defaults, labels);
		*known = (in->backend->labels_make_series ? cardinality_fit(in->limits, in->profile, whole) : whole) + 1;
	}
	return *known - 1;
}

static labels_id labels_of_sample(batch *in, const profile_sample *sample)
{
	if (!in->backend->labels_make_series || !kind_is_in(sample->kind, CALL_KINDS)) {
		return complete_labels(in, sample->labels);
	}
	uint64_t *known = map_at(&in->completed_calls, MAP_KEY(sample->labels, sample->kind));
	if (!*known) {
		profile *p = in->profile;
		labels_id whole = identity_overlay(p, in->defaults, sample->labels);
		labels_id process = identity_overlay(p, in->defaults, sample->segment->labels);
		const char *key = sample->kind == SONDE_SAMPLE_OPERATION ? LABEL_OPERATION_KIND : LABEL_IO_KIND;
		*known = cardinality_fit_call(in->limits, p, whole, key, process);
	}
	return (labels_id) *known;
}

static labels_id with_host(batch *in, labels_id labels)
{
	return in->host_is_label ? profile_add_host(in->profile, labels, in->segment) : labels;
}

/* Window 0 reaches back further than an interval, so that an agent that keeps up makes one upload a service. */
static uint32_t window_of(const batch *in, int64_t time)
{
	if (time >= in->now - in->window_width * 3 / 2) {
		return 0;
	}
	return (uint32_t) (((uint64_t) in->now - (uint64_t) time) / (uint64_t) in->window_width);
}

static backend_upload *upload_at(batch *in, int64_t time)
{
	uint32_t window = window_of(in, time);
	if (in->upload && in->window == window) {
		return in->upload;
	}
	uint64_t *place = map_at(&in->upload_places, MAP_KEY(in->service, window));
	if (!*place) {
		backend_upload *created = memory_alloc(1, sizeof(*created));
		*created = (backend_upload){.resource.labels = in->labels, .first = in->segment};
		created->service = profile_string(in->profile, profile_label_value(in->profile, in->labels, "service"));
		ARRAY_PUSH(in->uploads, created);
		*place = in->uploads.count;
	}
	backend_upload *upload = in->uploads.items[*place - 1];
	if (upload->last != in->segment) {
		upload->last = in->segment;
		upload->several_processes |= memcmp(upload->first->process_id, in->segment->process_id, SONDE_ID_SIZE) != 0;
		upload->resource.labels = profile_common_labels(in->profile, upload->resource.labels, in->labels);
		resource_add_segment(&upload->resource, in->profile, in->segment);
	}
	in->window = window;
	return in->upload = upload;
}

static bool has_room_for_detail(batch *in, size_t used)
{
	bool room = used < in->config->max_detail;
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
	in->upload = NULL;
	in->labels = complete_labels(in, segment->labels);
	if (in->backend->unnamed_service && !profile_label_value(p, in->labels, "service")) {
		in->labels = identity_set(p, in->labels, "service", in->backend->unnamed_service(p, segment));
	}
	string_id host = profile_label_value(p, segment->meta, "host");
	in->host_is_label = host && in->backend->labels_make_series && cardinality_admits_host(in->limits, p, host);
	in->labels = with_host(in, in->labels);
	/* Where a sample's labels are as good as a profile's, workers merge even if their own labels differ. */
	in->service = in->backend->labels_make_series ? identity_of_service(p, in->labels) : in->labels;
	if (in->backend->splits_hosts) {
		in->service = identity_set(p, in->service, "host.name", profile_string(p, host));
	}
	in->timeline = in->backend->wants_timeline && in->backend->wants_timeline(p, segment);
}

static void take_sample(void *context, const profile_sample *sample)
{
	batch *in = context;
	if (kind_is_in(sample->kind, in->unwanted_kinds)) {
		return;
	}
	if (sample->time < in->oldest) {
		in->losses.aged_samples++;
		return;
	}
	backend_upload *upload = upload_at(in, sample->time);
	stack_id stack =
		profile_add_operation_leaf(in->profile, sample->stack, in->config->details ? sample->operation : 0);
	cell_key key = {stack, with_host(in, labels_of_sample(in, sample)), .kind = (uint16_t) sample->kind};
	if (in->backend->web_labels && sample->request && sample->request->kind == SONDE_REQUEST_WEB) {
		key.labels = in->backend->web_labels(in->profile, &in->web_labels, key.labels);
	}
	bool of_call = kind_is_in(sample->kind, CALL_KINDS);
	size_t *detail_count = of_call ? &upload->call_detail : &upload->detail;
	bool detailed = (sample->span->has_span || in->backend->keeps_threads) && has_room_for_detail(in, *detail_count);
	if (detailed) {
		cell_detail detail;
		memset(&detail, 0, sizeof(detail));
		cell_detail_set_span(&detail, sample);
		detail.thread = in->backend->keeps_threads ? sample->thread : 0;
		detail.time = in->timeline && sample->kind != SONDE_SAMPLE_ALLOC && !of_call ? sample->time : 0;
		key.detail = cells_add_detail(&upload->resource.cells, &detail);
	}
	sample_cover(&upload->resource.span, sample);
	size_t added = cells_add(&upload->resource.cells, (cell){key, {sample->values[0], sample->values[1]}});
	*detail_count += detailed ? added : 0;
	in->rows += added;
	if (in->backend->counts_io_calls && kind_is_in(sample->kind, IO_KINDS)) {
		cell calls = {.key = key};
		calls.key.kind = KIND_IO_CALLS;
		calls.values[sample->kind == SONDE_SAMPLE_IO_WRITE] = sample->calls;
		in->rows += cells_add(&upload->resource.cells, calls);
	}
}

static void take_request(void *context, const profile_request *request)
{
	batch *in = context;
	int64_t end = request->start + request->duration;
	if (request->finished && request->endpoint && end >= in->oldest) {
		backend_upload *upload = upload_at(in, end);
		++*map_at(&upload->endpoints, request->endpoint);
		time_span_include(&upload->resource.span, end, end + 1);
	}
}

static void take_event(void *context, const profile_event *event)
{
	batch *in = context;
	int64_t end = event->start + event->duration;
	if (!in->timeline || end < in->oldest) {
		return;
	}
	backend_upload *upload = upload_at(in, end);
	if (event->kind == SONDE_EVENT_FATAL || event->kind == SONDE_EVENT_OPCACHE_RESTART ||
		has_room_for_detail(in, upload->detail)) {
		size_t before = upload->resource.cells.count;
		in->backend->add_event(in->profile, upload, event, complete_labels(in, event->labels));
		upload->detail += upload->resource.cells.count - before;
		in->rows += upload->resource.cells.count - before;
	}
}

/* An old live heap is sent again, since it has not changed. Nobody knows that of an old retention. */
static void take_heap(void *context, const profile_heap *heap)
{
	batch *in = context;
	bool live = heap->kind == SONDE_HEAP_LIVE;
	if (!live && !(heap->kind == SONDE_HEAP_RETAINED && in->findings && in->backend->takes_retained)) {
		return;
	}
	size_t range = in->next_range - 1;
	int64_t valid_at = in->findings ? heap->time : in->ranges->segments.items[range].modified;
	if (in->findings && live) {
		in->findings[range].has_heap = true;
	}
	if (valid_at < in->oldest) {
		return;
	}
	struct {
		backend_upload *upload;
		uint64_t thread, kind;
		uint8_t process_id[SONDE_ID_SIZE];
	} key = {.upload = upload_at(in, valid_at), .thread = heap->thread, .kind = heap->kind};
	memcpy(key.process_id, heap->segment->process_id, SONDE_ID_SIZE);
	uint32_t id = intern_add(&in->snapshot_keys, &key, sizeof(key));
	last_heap *last = ARRAY_AT(in->snapshots, id);
	if (last->upload && last->time > heap->time) {
		return;
	}
	last->upload = key.upload;
	last->kind = live ? SONDE_SAMPLE_HEAP : SONDE_SAMPLE_RETAINED;
	last->time = heap->time;
	last->valid_at = valid_at;
	last->thread = in->backend->keeps_threads ? heap->thread : 0;
	last->labels = in->labels;
	last->entries.count = 0;
	for (size_t i = 0; i < heap->count; i++) {
		ARRAY_PUSH(last->entries, heap->items[i]);
	}
}

/* A counter has no time, and goes with the data before it. No back end has a place for Sonde's own cost. */
static void take_counter(void *context, const profile_segment *segment, string_id name, int64_t increase, int64_t time)
{
	batch *in = context;
	if (self_cost_of_counter(profile_string(in->profile, name)) < SELF_COSTS) {
		return;
	}
	backend_upload *upload = in->upload ? in->upload : upload_at(in, in->now);
	*map_at(&upload->counters, name) += (uint64_t) increase;
}

static bool is_full(const batch *of)
{
	const profile *p = of->profile;
	size_t names = p->strings.entries.count + p->frames.entries.count + p->label_sets.entries.count +
		p->operations.entries.count + p->operation_leaves.count;
	size_t size = p->stacks.count * sizeof(profile_stack) + p->children.capacity * sizeof(map_entry) + p->strings.size +
		of->rows * ROW_COST + names * NAME_COST + of->uploads.count * UPLOAD_COST + p->segments.count * SEGMENT_COST;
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

static void add_snapshot(const last_heap *last)
{
	resource *to = &last->upload->resource;
	cell_detail detail;
	memset(&detail, 0, sizeof(detail));
	detail.thread = last->thread;
	cell_key key = {0, last->labels, cells_add_detail(&to->cells, &detail), .kind = last->kind};
	ARRAY_EACH (entry, last->entries) {
		key.stack = entry->stack;
		cells_add(&to->cells, (cell){key, {entry->bytes, entry->blocks}});
	}
	time_span_include(&to->span, last->valid_at, last->valid_at + 1);
}

static int compare_uploads(const void *a, const void *b)
{
	return COMPARE(
		(*(backend_upload *const *) a)->resource.span.first, (*(backend_upload *const *) b)->resource.span.first);
}

batch_losses batch_finish(batch *of, backend_sink *sink)
{
	for (size_t i = 0; i < of->snapshots.count; i++) {
		add_snapshot(&of->snapshots.items[i]);
		ARRAY_FREE(of->snapshots.items[i].entries);
	}
	ARRAY_SORT(of->uploads, compare_uploads);
	identity_apply(of->profile);
	profile_order order = profile_order_stacks(of->profile);
	for (size_t i = 0; i < of->uploads.count; i++) {
		backend_upload *upload = of->uploads.items[i];
		if (!upload->resource.span.last) {
			time_span_include(&upload->resource.span, of->now, of->now + 1);
		}
		cells_sort(&upload->resource.cells, &order);
		of->backend->encode(of->profile, upload, sink);
		cells_free(&upload->resource.cells);
		map_free(&upload->endpoints);
		map_free(&upload->counters);
		free(upload);
	}
	profile_order_free(&order);
	batch_losses losses = of->losses;
	ARRAY_FREE(of->completed);
	ARRAY_FREE(of->uploads);
	ARRAY_FREE(of->snapshots);
	map_free(&of->completed_calls);
	map_free(&of->web_labels);
	map_free(&of->upload_places);
	intern_free(&of->snapshot_keys);
	profile_free(of->profile);
	free(of);
	return losses;
}
