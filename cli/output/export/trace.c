/* Chrome's trace events, which Perfetto reads too. Runs of samples become nested slices on their thread. Requests,
 * events and operations are asynchronous, since they need not nest with those. Times here are microseconds since 1970.
 */
#include <string.h>
#include <inttypes.h>

#include "output/export/export_format.h"
#include "output/export/trace_calls.h"
#include "store/identity.h"
#include "util/message.h"

#define PID_LIMIT (1 << 22) /* Linux gives none from here on */
#define LARGE_TRACE_EVENTS 2000000

typedef struct {
	uint64_t thread, request;
	int64_t end, duration;
	stack_id stack;
	uint32_t order;
	bool filler;
} moment;

typedef struct {
	int64_t start, end;
	function_id function;
} slice;

typedef struct {
	profile *profile;
	profile *identified; /* of an earlier read of the same data */
	ARRAY(function_id) identities; /* there, by function */
	profile_type type;
	bool details;
	trace_writer out;
	map pids;
	uint64_t processes;

	/* Of the process. */
	bool process_named;
	ARRAY(moment) moments;
	trace_transfers transfers;
	ARRAY(slice) slices; /* in the order of opening, which is how readers nest equal ones */
	size_t open[SONDE_DEPTH_MAX], depth;
} tracer;

static void on_segment(void *context, const profile_segment *segment)
{
	tracer *t = context;
	if (t->process_named) {
		return;
	}
	t->process_named = true;
	/* Containers, and time, give different processes one pid. */
	t->out.pid = (*map_at(&t->pids, segment->pid))++ ? PID_LIMIT + t->processes : segment->pid;
	const char *label = profile_meta(t->profile, segment, "command");
	label = *label ? label : profile_meta(t->profile, segment, "sapi");
	trace_write_name(&t->out, "process_name", segment->pid,
		json_sprintf("php %s%s(%" PRIu64 ")", label, *label ? " " : "", segment->pid));
}

static void on_sample(void *context, const profile_sample *sample)
{
	tracer *t = context;
	int64_t duration = measure_of(types[t->type].measure, sample->kind, sample->values);
	if (sample->kind == SONDE_SAMPLE_OPERATION) {
		trace_calls_write_run(&t->out, t->profile, sample, t->details);
	} else if (kind_is_in(sample->kind, IO_KINDS)) {
		trace_calls_add_transfer(&t->transfers, t->profile, sample);
	} else if (duration) {
		stack_id stack = profile_add_operation_leaf(t->profile, sample->stack, t->details ? sample->operation : 0);
		moment seen = {sample->thread, sample->request_id, sample->time / NS_PER_US, duration / NS_PER_US, stack,
			(uint32_t) t->moments.count, sample->filler};
		ARRAY_PUSH(t->moments, seen);
	}
}

static void on_request(void *context, const profile_request *request)
{
	tracer *t = context;
	json_t *arguments =
		json_pack("{sI sI sI sb sb so so*}", "status", INT(request->status), "cpu_us", INT(request->cpu / NS_PER_US),
			"peak_memory", INT(request->peak_memory), "finished", request->finished, "hooked", request->hooked,
			"labels", labels_json(t->profile, request->labels), "trace_id", trace_id_json(&request->span));
	const char *name = request->endpoint ? profile_string(t->profile, request->endpoint) : "request";
	int64_t start = request->start / NS_PER_US, end = (request->start + request->duration) / NS_PER_US;
	trace_write_activity(
		&t->out, (trace_activity){TRACK_REQUESTS, request->thread, start, end, name, arguments, request->id}, false);
}

static void on_event(void *context, const profile_event *event)
{
	static const char *const names[] = {
		[SONDE_EVENT_GC] = "garbage collection",
		[SONDE_EVENT_COMPILE] = "compile",
		[SONDE_EVENT_EVAL] = "compile eval",
		[SONDE_EVENT_FATAL] = "fatal error",
		[SONDE_EVENT_OPCACHE_RESTART] = "opcache restart",
		[SONDE_EVENT_THREAD_START] = "thread start",
		[SONDE_EVENT_THREAD_STOP] = "thread stop",
	};
	/* Idle time shows as a gap. */
	if (event->kind == SONDE_EVENT_IDLE) {
		return;
	}
	tracer *t = context;
	json_t *arguments = json_pack("{sI sI ss}", "count", INT(event->count), "value", INT(event->value), "text",
		profile_string(t->profile, event->text));
	int64_t start = event->start / NS_PER_US, end = (event->start + event->duration) / NS_PER_US;
	trace_write_activity(&t->out,
		(trace_activity){TRACK_ENGINE, event->thread, start, end, names[event->kind], arguments, 0}, !event->duration);
}

static void on_heap(void *context, const profile_heap *heap)
{
	tracer *t = context;
	if (heap->kind == SONDE_HEAP_RETAINED) {
		return;
	}
	char name[48];
	snprintf(name, sizeof(name), "heap of thread %" PRIu64, heap->thread);
	trace_write_event(&t->out, "C", "memory", name, heap->thread, heap->time / NS_PER_US,
		json_pack("{s{sI}}", "args", "bytes", INT(heap->used)));
}

static void close_slices(tracer *t, size_t depth, int64_t time)
{
	while (t->depth > depth) {
		t->slices.items[t->open[--t->depth]].end = time;
	}
}

static void write_slices(tracer *t, uint64_t thread, int64_t time)
{
	close_slices(t, 0, time);
	for (size_t i = 0; i < t->slices.count && !ferror(t->out.events.to); i++) {
		const slice *item = &t->slices.items[i];
		trace_write_event(&t->out, "X", "php", profile_function_name(t->identified, item->function), thread,
			item->start, json_pack("{sI}", "dur", INT(item->end - item->start)));
	}
	t->slices.count = 0;
}

static function_id identify(tracer *t, function_id recorded)
{
	function_id *known = ARRAY_AT(t->identities, recorded);
	*known = *known ? *known : identity_of(t->identified, profile_copy_function(t->identified, t->profile, recorded));
	return *known;
}

static void enter_stack(tracer *t, stack_id stack, int64_t time)
{
	frame_id frames[SONDE_DEPTH_MAX];
	size_t count = profile_stack_frames(t->profile, stack, frames);
	for (size_t depth = 0; depth < count; depth++) {
		function_id function = identify(t, profile_frame_at(t->profile, frames[depth])->function);
		if (depth >= t->depth || t->slices.items[t->open[depth]].function != function) {
			close_slices(t, depth, time);
			t->open[t->depth++] = t->slices.count;
			ARRAY_PUSH(t->slices, (slice){time, time, function});
		}
	}
	close_slices(t, count, time);
}

static int compare_moments(const void *left, const void *right)
{
	const moment *a = left, *b = right;
	int order = COMPARE(a->thread, b->thread);
	order = order ? order : COMPARE(a->end, b->end);
	return order ? order : COMPARE(a->order, b->order);
}

/* Each sample keeps its duration, so that totals agree with the other formats. It is moved to follow the one before
 * where they would overlap, or leave a gap that jitter can explain. */
static void on_process_end(void *context, const profile_segment *last)
{
	tracer *t = context;
	map stack_threads = {0};
	trace_write_tracks(&t->out, &stack_threads);
	ARRAY_EACH (each, t->moments) {
		uint64_t made_up = map_get(&stack_threads, each->request);
		each->thread = made_up ? made_up : each->thread;
	}
	map_free(&stack_threads);
	trace_calls_write_totals(&t->out, &t->transfers, last->pid);
	ARRAY_SORT(t->moments, compare_moments);
	int64_t time = 0;
	for (size_t i = 0; i < t->moments.count; i++) {
		const moment *now = &t->moments.items[i];
		int64_t start = now->end - now->duration;
		bool same_thread = i && now->thread == now[-1].thread;
		/* Where the rate rises, the gap is a part of the longer period before it. */
		int64_t period = same_thread && !now[-1].filler ? MAX(now->duration, now[-1].duration) : now->duration;
		if (!same_thread || now->request != now[-1].request || start > time + 2 * period) {
			write_slices(t, i ? now[-1].thread : 0, time);
			time = same_thread && time > start ? time : start;
		}
		enter_stack(t, now->stack, time);
		time += now->duration;
	}
	if (t->moments.count) {
		write_slices(t, t->moments.items[t->moments.count - 1].thread, time);
	}
	t->moments.count = 0;
	t->process_named = false;
	t->processes++;
}

/* The first read has settled the functions' names. A second one gives the raw samples. */
static void write_trace(aggregate *data, const query *what, FILE *to)
{
	tracer t = {.profile = profile_new(), .identified = data->p, .type = what->type};
	t.details = data->shape.keeps & KEEP_DETAILS;
	t.profile->known_names = data->p->known_names;
	t.out.events = list_stream_open(json_pack("{ss s[]}", "displayTimeUnit", "ms", "traceEvents"), to);
	profile_visitor visitor = {&t, on_segment, on_sample, on_request, on_event, on_heap, .process_end = on_process_end};
	reader_read(t.profile, &what->files, &what->filter, &visitor, READER_PROGRESS | READER_WARN_GONE);
	ARRAY_EACH (notice, t.profile->summary.notices) {
		if (strcmp(notice->code, NOTICE_FILTER) == 0 && !filter_judges_requests(&what->filter)) {
			message_warning("%s", profile_string(t.profile, notice->text));
		}
	}
	if (t.out.events.count > LARGE_TRACE_EVENTS) {
		message_warning("the trace has %s events, which a viewer may not open; narrow it with --since, --label or "
						"--slower-than",
			units_count((int64_t) t.out.events.count).text);
	}
	list_stream_close(&t.out.events);
	ARRAY_FREE(t.moments);
	ARRAY_FREE(t.slices);
	map_free(&t.pids);
	ARRAY_FREE(t.identities);
	profile_free(t.profile);
}

const export_format export_format_trace = {.name = "trace", .only_time = true, .write = write_trace};
