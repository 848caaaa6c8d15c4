/* What the reader delivers. Times are nanoseconds since 1970, and durations are nanoseconds.
 *
 * Processes come one after the other, each with its segments in order; within one, nothing is sorted by time.
 * Segments live as long as the profile, requests until `process_end`, and the rest only during the callback.
 * Label sets are complete: the segment's, the item's own, `endpoint`, and by the kind of sample `exception`,
 * `operation.kind` or `io.kind`.
 *
 * History delivers sums as samples, and requests in batches. Each of their sources counts as a process. */
#ifndef SONDE_STORE_VISITOR_H
#define SONDE_STORE_VISITOR_H

#include "store/durations.h"
#include "store/profile.h"

typedef struct {
	uint8_t trace_id[SONDE_TRACE_ID_SIZE], span_id[SONDE_SPAN_ID_SIZE];
	bool has_trace, has_span;
} profile_span;

/* A request in its last known state, even if that is in a later segment. */
typedef struct {
	const profile_segment *segment; /* of its last record */
	uint64_t id; /* unique in the process */
	uint64_t thread;
	sonde_request_kind kind;
	bool finished, hooked;
	bool in_worker; /* this web request is one of many in a run of a script, whose heap outlives it */
	bool had_jobs; /* history knows that this command-line run served jobs */
	bool singled_out; /* history kept it for being slow or for failing, and not by lot */
	int64_t start, duration, response_duration, cpu, peak_memory;
	uint32_t status;
	string_id endpoint;
	labels_id labels;
	profile_span span;
} profile_request;

/* One of a worker's units of work, for the web or not. */
static inline bool request_is_job(const profile_request *request)
{
	return request->kind == SONDE_REQUEST_JOB || request->in_worker;
}

static inline bool request_failed(const profile_request *request)
{
	return request->status >= 500;
}

/* History deals requests into groups by lot, and adds up each by itself. A comparison takes its noise from them. */
#define PROFILE_GROUPS 16
#define PROFILE_NO_REQUEST (SONDE_REQUEST_JOB + 1) /* beside the sonde_request_kinds */
#define PROFILE_PARTS (1 << 20)

/* Finished requests of one kind and with one set of labels, as history has added them up. */
typedef struct {
	const profile_segment *segment;
	sonde_request_kind kind;
	string_id endpoint;
	labels_id labels;
	int64_t time;
	int64_t counts[PROFILE_GROUPS];
	int64_t count, failures, hosts, duration, cpu, peak_memory; /* as in store/requests.h */
	ARRAY(duration_count) durations;
} profile_batch;

/* What else is known of a sample that is history's sum of many. It has no request and no span. */
typedef struct {
	unsigned request_kind; /* or PROFILE_NO_REQUEST */
	unsigned group;
	string_id endpoint;
	int64_t observations[2];
	int64_t most; /* calls of its operation in one request */
	int64_t grain; /* the thinning of stacks gives a first value v the variance v * grain */
	/* Of time: the part of it that was observed, in PROFILE_PARTS; and the observations' squares over their sum. Both
	 * are 0 if the block does not tell. */
	int64_t observed_part, weight;
} profile_sum;

/* The processes that share a segment's meta, in one block of history. The segment has their first time, and the span
 * that their data covers. */
typedef struct {
	const profile_segment *segment;
	int64_t last;
	const uint64_t *items; /* see profile_process_key */
	size_t count;
} profile_source;

/* The entries of each thread's last snapshot, and of its largest, come as samples at the end of their process, so that
 * adding up samples gives the total of every type. */
typedef struct {
	const profile_segment *segment;
	const profile_request *request; /* NULL outside requests, or if its record is missing */
	uint64_t request_id, thread;
	unsigned kind;
	bool filler; /* adds to totals, but is no observation */
	bool extends; /* fillers of a wait at a known stack, as follow the samples of a long one */
	int64_t time; /* a time sample stands for its duration before it */
	stack_id stack; /* never 0 */
	labels_id labels;
	const profile_span *span; /* never NULL */
	int64_t values[2];
	operation_id operation; /* of a run of calls, or that a time sample was taken in; else 0 */
	int64_t errors, length; /* of a run of calls, which began so long before `time` */
	int64_t calls; /* that read or wrote */
	const profile_sum *sum; /* or NULL */
} profile_sample;

static inline unsigned sample_request_kind(const profile_sample *sample)
{
	return sample->request ? sample->request->kind : sample->sum ? sample->sum->request_kind : PROFILE_NO_REQUEST;
}

/* How many observations one of its values rests on. */
static inline int64_t sample_observations(const profile_sample *sample, size_t value)
{
	return sample->sum ? sample->sum->observations[value] : sample->values[value] && !sample->filler;
}

static inline int64_t sample_duration(const profile_sample *sample)
{
	return kind_is_in(sample->kind, TIME_KINDS) ? sample->values[0] : 0;
}

static inline time_weights sample_weights(const profile_sample *sample)
{
	const profile_sum *sum = sample->sum;
	int64_t total = sample_duration(sample), count = sample_observations(sample, 0);
	int64_t observed = count ? total : 0, weight = total;
	if (sum && sum->weight) {
		observed = (int64_t) ((__int128) total * sum->observed_part / PROFILE_PARTS);
		weight = sum->weight;
	} else if (count > 1) {
		weight /= count;
	}
	return (time_weights){(__int128) observed * weight, observed, sample->extends ? total : 0, total};
}

/* Whether the thread is known to have been at its stack, up to its time. */
static inline bool sample_is_certain(const profile_sample *sample)
{
	return !sample->filler || sample->extends;
}

/* Where the span of the data begins, as far as this sample tells. */
static inline int64_t sample_start(const profile_sample *sample)
{
	return sample->time - (sample_is_certain(sample) ? sample_duration(sample) : 0);
}

/* Widens the time that an export claims. One long sample must not date it back far: servers refuse old profiles. */
static inline void sample_cover(time_span *span, const profile_sample *sample)
{
	time_span_include(span, sample->time - MIN(sample_duration(sample), NS_PER_SECOND), sample->time + 1);
}

/* Beside the sonde_event_kinds: a run of sleep samples with one stack. Its count is of the samples, its text is the
 * leaf's name, and its value is their summed time. */
#define EVENT_WAIT 100

typedef struct {
	const profile_segment *segment;
	const profile_request *request; /* or NULL */
	uint64_t request_id, thread;
	int kind; /* a sonde_event_kind or EVENT_WAIT */
	int64_t start, duration, count;
	int64_t value; /* the CPU time of an idle event is in nanoseconds */
	stack_id stack; /* or 0 */
	string_id text;
	labels_id labels; /* the request's */
	bool summed; /* by history, which keeps only a fatal error's text and stack */
	bool again; /* of summed compilations: their processes had compiled those files before */
} profile_event;

/* To keep beyond the callback. */
static inline profile_event event_copy(const profile_event *event)
{
	profile_event copy = *event;
	copy.request = NULL;
	return copy;
}

static inline void event_translate(profile_event *event, const profile_ids *ids)
{
	event->stack = ids->stacks[event->stack];
	event->text = ids->strings[event->text];
	event->labels = ids->labels[event->labels];
}

typedef struct {
	stack_id stack; /* never 0; may repeat in a snapshot */
	labels_id labels; /* the snapshot's, but in a live one with the endpoint that allocated it */
	int64_t bytes, blocks;
} profile_heap_entry;

typedef struct {
	const profile_segment *segment;
	const profile_request *request; /* or NULL */
	uint64_t request_id, thread;
	sonde_heap_kind kind;
	int64_t time, used, limit, requests_finished;
	labels_id labels; /* the request's */
	profile_heap_entry *items;
	size_t count;
} profile_heap;

/* Values of a path that a second one leads to as well. They count for the first alone. */
typedef struct {
	stack_id path, other; /* the most frequent of the others */
	int64_t values, references; /* the latter from all others */
} profile_sharing;

/* One sampled block that a path keeps. */
typedef struct {
	stack_id path, stack;
	string_id endpoint; /* that allocated it, or 0 */
	int64_t bytes; /* that it stands for */
} profile_origin;

/* Who keeps a thread's memory. In its heap, of kind SONDE_HEAP_RETAINED, stacks are paths and `blocks` count values. */
typedef struct {
	profile_heap heap;
	sonde_retention_cause cause;
	string_id failure; /* why there is nothing else, or 0 */
	int64_t pause, duration; /* of the program, and of the copy's work */
	int64_t outside; /* what the process has grown by outside PHP's heap, or -1 */
	ARRAY(profile_sharing) sharings;
	ARRAY(profile_origin) origins;
} profile_retention;

/* Any callback may be NULL. All but `segment` and `process_end` get only what passes the filters. */
typedef struct profile_visitor {
	void *context;
	void (*segment)(void *context, const profile_segment *segment); /* before its contents */
	void (*sample)(void *context, const profile_sample *sample);
	void (*request)(void *context, const profile_request *request); /* once, where its last record is */
	void (*event)(void *context, const profile_event *event);
	void (*heap)(void *context, const profile_heap *heap); /* every snapshot, and that of every retention */
	void (*counter)(void *context, const profile_segment *segment, string_id name, int64_t increase, int64_t time);
	void (*process_end)(void *context, const profile_segment *last);
	void (*retention)(void *context, const profile_retention *retention); /* failed ones too */
	bool stackless; /* every stack is [php], which saves most of the decoding */
	bool waits; /* `event` gets EVENT_WAIT too */
	/* Without this, history gives no sums, but the requests that it has kept whole. */
	void (*batch)(void *context, const profile_batch *batch);
	void (*source)(void *context, const profile_source *source); /* after its segment */
	/* Takes this one's place for a request that history has kept whole, and that its sums include too. */
	const struct profile_visitor *examples;
} profile_visitor;

#endif
