/* Chrome's trace events, which Perfetto reads too. Runs of samples become nested slices on their thread. Requests and
 * events are asynchronous, since they need not nest with those. Times here are microseconds since 1970. */
#include <inttypes.h>

#include "output/export/export_format.h"
#include "output/export/trace_tracks.h"
#include "util/message.h"
#include "util/text.h"

#define PID_LIMIT (1 << 22) /* Linux gives none from here on */
#define LARGE_TRACE_EVENTS 2000000

typedef struct {
	uint64_t thread, request;
	int64_t end, duration;
	stack_id stack;
	uint32_t order;
} moment;

typedef struct {
	int64_t start, end;
	function_id function;
} slice;

typedef struct {
	profile *profile;
	profile_type type;
	trace_output out;
	trace_tracks tracks;
	map pids;
	ARRAY(char *) quoted_names; /* by function */

	/* Of the process. */
	bool process_named;
	ARRAY(moment) moments;
	ARRAY(slice) slices; /* in the order of opening, which is how readers nest equal ones */
	size_t open[SONDE_DEPTH_MAX], depth;
} tracer;

static void write_interval(tracer *t, const char *category, const char *name, uint64_t thread, int64_t start,
	int64_t duration, const char *arguments)
{
	uint64_t id = t->out.written;
	trace_event_begin(&t->out, 'b', category, name, thread, start / NS_PER_US);
	buffer_printf(&t->out.text, ",\"id\":\"0x%" PRIx64 "\",\"args\":{%s}", id, arguments);
	trace_event_end(&t->out);
	trace_event_begin(&t->out, 'e', category, name, thread, (start + duration) / NS_PER_US);
	buffer_printf(&t->out.text, ",\"id\":\"0x%" PRIx64 "\"", id);
	trace_event_end(&t->out);
}

static void on_segment(void *context, const profile_segment *segment)
{
	tracer *t = context;
	if (t->process_named) {
		return;
	}
	t->process_named = true;
	/* Containers, and time, give different processes one pid. */
	t->out.pid = (*map_at(&t->pids, segment->pid))++ ? (uint64_t) PID_LIMIT + segment->process : segment->pid;
	const char *label = profile_meta(t->profile, segment, "command");
	label = *label ? label : profile_meta(t->profile, segment, "sapi");
	char *name = memory_printf("php %s%s(%" PRIu64 ")", label, *label ? " " : "", segment->pid);
	trace_event_name(&t->out, "process_name", segment->pid, name);
	free(name);
}

static void on_sample(void *context, const profile_sample *sample)
{
	tracer *t = context;
	if (sample->values[t->type]) {
		moment seen = {sample->thread, sample->request_id, sample->time / NS_PER_US,
			sample->values[t->type] / NS_PER_US, sample->stack, (uint32_t) t->moments.count};
		ARRAY_PUSH(t->moments, seen);
	}
}

static void on_request(void *context, const profile_request *request)
{
	tracer *t = context;
	buffer arguments = {0};
	buffer_printf(&arguments, "\"status\":%" PRIu32 ",\"cpu_us\":%" PRId64 ",\"peak_memory\":%" PRId64, request->status,
		request->cpu / NS_PER_US, request->peak_memory);
	buffer_printf(&arguments, ",\"finished\":%s,\"hooked\":%s,\"labels\":{", request->finished ? "true" : "false",
		request->hooked ? "true" : "false");
	profile_labels labels = profile_labels_at(t->profile, request->labels);
	for (size_t i = 0; i < labels.count; i++) {
		buffer_add(&arguments, ",", i > 0);
		text_add_json(&arguments, profile_string(t->profile, labels.items[i].key));
		buffer_add_byte(&arguments, ':');
		text_add_json(&arguments, profile_string(t->profile, labels.items[i].value));
	}
	buffer_add_byte(&arguments, '}');
	if (request->span.has_trace) {
		buffer_add_text(&arguments, ",\"trace_id\":\"");
		text_add_hex(&arguments, request->span.trace_id, SONDE_TRACE_ID_SIZE);
		buffer_add_byte(&arguments, '"');
	}
	const char *name = request->endpoint ? profile_string(t->profile, request->endpoint) : "request";
	write_interval(t, "request", name, request->thread, request->start, request->duration, arguments.data);
	int64_t start = request->start / NS_PER_US, end = (request->start + request->duration) / NS_PER_US;
	ARRAY_PUSH(
		t->tracks.activities, (track_activity){TRACK_REQUESTS, request->thread, start, end, name, arguments.data});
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
	buffer arguments = {0};
	buffer_printf(&arguments, "\"count\":%" PRId64 ",\"value\":%" PRId64 ",\"text\":", event->count, event->value);
	text_add_json(&arguments, profile_string(t->profile, event->text));
	if (event->duration) {
		write_interval(t, "engine", names[event->kind], event->thread, event->start, event->duration, arguments.data);
	} else {
		trace_event_begin(&t->out, 'i', "engine", names[event->kind], event->thread, event->start / NS_PER_US);
		buffer_printf(&t->out.text, ",\"s\":\"t\",\"args\":{%s}", arguments.data);
		trace_event_end(&t->out);
	}
	int64_t start = event->start / NS_PER_US, end = (event->start + event->duration) / NS_PER_US;
	ARRAY_PUSH(t->tracks.activities,
		(track_activity){TRACK_ENGINE, event->thread, start, end, names[event->kind], arguments.data});
}

static void on_heap(void *context, const profile_heap *heap)
{
	tracer *t = context;
	char name[48];
	snprintf(name, sizeof(name), "heap of thread %" PRIu64, heap->thread);
	trace_event_begin(&t->out, 'C', "memory", name, heap->thread, heap->time / NS_PER_US);
	buffer_printf(&t->out.text, ",\"args\":{\"bytes\":%" PRId64 "}", heap->used);
	trace_event_end(&t->out);
}

static const char *quoted_name(tracer *t, function_id function)
{
	char **name = ARRAY_AT(t->quoted_names, function);
	if (!*name) {
		buffer text = {0};
		text_add_json(&text, profile_function_name(t->profile, function));
		*name = text.data;
	}
	return *name;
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
	for (size_t i = 0; i < t->slices.count && !ferror(t->out.to); i++) {
		const slice *item = &t->slices.items[i];
		trace_event_begin(&t->out, 'X', "php", NULL, thread, item->start);
		buffer_printf(&t->out.text, "%s,\"dur\":%" PRId64, quoted_name(t, item->function), item->end - item->start);
		trace_event_end(&t->out);
	}
	t->slices.count = 0;
}

static void enter_stack(tracer *t, stack_id stack, int64_t time)
{
	frame_id frames[SONDE_DEPTH_MAX];
	size_t count = profile_stack_frames(t->profile, stack, frames);
	for (size_t depth = 0; depth < count; depth++) {
		function_id function = profile_frame_at(t->profile, frames[depth])->function;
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
	trace_tracks_write(&t->tracks, &t->out);
	ARRAY_SORT(t->moments, compare_moments);
	int64_t time = 0;
	for (size_t i = 0; i < t->moments.count; i++) {
		const moment *now = &t->moments.items[i];
		int64_t start = now->end - now->duration;
		bool same_thread = i && now->thread == now[-1].thread;
		if (!same_thread || now->request != now[-1].request || start > time + 2 * now->duration) {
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
}

static bool write_trace(profile *p, const query *what, FILE *to)
{
	if (type_unit(what->type) != UNIT_NANOSECONDS) {
		message_usage(
			"a trace shows time, so its type is wall, cpu or wait; export %s in another format", type_name(what->type));
	}
	tracer t = {.profile = p, .type = what->type, .out.to = to};
	profile_visitor visitor = {
		.context = &t,
		.segment = on_segment,
		.sample = on_sample,
		.request = on_request,
		.event = on_event,
		.heap = on_heap,
		.process_end = on_process_end,
	};
	bool read = query_read(what, p, &visitor);
	if (read) {
		trace_event_finish(&t.out);
	}
	if (t.out.written > LARGE_TRACE_EVENTS) {
		message_warning("the trace has %s events, which a viewer may not open; narrow it with --since, --label or "
						"--slower-than",
			units_count((int64_t) t.out.written).text);
	}
	for (size_t i = 0; i < t.quoted_names.count; i++) {
		free(t.quoted_names.items[i]);
	}
	ARRAY_FREE(t.quoted_names);
	ARRAY_FREE(t.moments);
	ARRAY_FREE(t.slices);
	map_free(&t.pids);
	buffer_free(&t.out.text);
	return read;
}

const export_format export_format_trace = {.name = "trace", .write = write_trace};
