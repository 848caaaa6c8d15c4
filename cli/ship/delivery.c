#include "ship/delivery.h"

#include <sys/random.h>

#include "ship/crowding.h"
#include "util/stop.h"
#include "util/message.h"

#define BACKOFF_FIRST (250 * NS_PER_MS)
#define BACKOFF_MAX (30 * NS_PER_SECOND)
#define BACKOFF_MAX_LEAST (2 * NS_PER_SECOND)
#define MISCONFIGURED_WAIT (10 * NS_PER_SECOND)

/* A request is taken for the cause of its 500s when it has had many, and others have got through between them. */
#define FAILURES_TO_GIVE_UP 10
#define STRIKES_TO_GIVE_UP 2

/* Pyroscope 2 answers only when it next writes a segment, twice a second. One request after another would keep up with
 * 13 services, and send one in the time that a stop allows. So a server that has proved slow gets waves of requests. */
#define SLOW_ANSWER (250 * NS_PER_MS)
#define SLOW_ANSWERS_FOR_WAVES 2
#define WAVE_MAX 16
#define WAVE_SIZE_MAX (256 << 10) /* compressed, so that a wave usually fits Pyroscope's burst of 2 MB */

/* Requests that are sent side by side. */
typedef struct {
	state_request *requests[WAVE_MAX];
	http_request posts[WAVE_MAX];
	size_t count;
} wave;

void delivery_init(delivery *sender, const agent_config *config)
{
	*sender = (delivery){.began = units_now(), .last_progress = units_monotonic()};
	http_init(&sender->http, config);
}

/* 0 unless every request that waits has been set aside. */
static int64_t time_aside(const delivery *sender, const state *known)
{
	int64_t least = INT64_MAX;
	for (size_t i = 0; i < known->requests.count; i++) {
		const state_request *request = &known->requests.items[i];
		int64_t delay = request->done ? INT64_MAX : crowding_delay(request, sender->began);
		least = delay < least ? delay : least;
	}
	return least == INT64_MAX ? 0 : least;
}

int64_t delivery_delay(const delivery *sender, const state *known)
{
	int64_t own = sender->retry_at - units_monotonic(), asked = known->not_before - units_now();
	if (asked > (HTTP_RETRY_AFTER_MAX + 1) * NS_PER_SECOND) { /* the clock was set back */
		asked = 0;
	}
	int64_t delay = own > asked ? own : asked, aside = time_aside(sender, known);
	return delay > aside ? delay : aside;
}

/* Doubles up to the interval, and is jittered so that a fleet does not come back all at once. */
static int64_t backoff(const delivery *sender)
{
	int64_t most = sender->http.config->interval;
	most = most < BACKOFF_MAX_LEAST ? BACKOFF_MAX_LEAST : most;
	most = most > BACKOFF_MAX ? BACKOFF_MAX : most;
	int64_t wait = BACKOFF_FIRST << (sender->failures < 10 ? sender->failures : 10);
	wait = wait < most ? wait : most;
	uint16_t chance = 0;
	if (getrandom(&chance, sizeof(chance), GRND_NONBLOCK) < 0) {
		return wait;
	}
	return wait - wait / 2 * chance / UINT16_MAX;
}

/* Whether it has not been tried since the server last took anything. */
static bool is_untried(const state_request *request, const state *known)
{
	return !request->failures || known->delivered > request->delivered_then;
}

/* The untried first, and then the oldest of those that have failed least, so that none can hold up the others. Those
 * that had too many series come last, and there the newest first: they have the fewest, and must not lose their room.
 */
static bool goes_before(const state_request *later, const state_request *earlier, const state *known)
{
	if (later->refused || earlier->refused) {
		return earlier->refused != 0;
	}
	int order = COMPARE(is_untried(later, known), is_untried(earlier, known));
	return order > 0 || (order == 0 && later->failures < earlier->failures);
}

static bool is_in_wave(const wave *of, const state_request *request)
{
	for (size_t i = 0; i < of->count; i++) {
		if (of->requests[i] == request) {
			return true;
		}
	}
	return false;
}

static state_request *next_request(const delivery *sender, state *known, const wave *chosen)
{
	state_request *best = NULL;
	for (size_t i = 0; i < known->requests.count; i++) {
		state_request *request = &known->requests.items[i];
		if (!request->done && !crowding_delay(request, sender->began) && (!best || goes_before(request, best, known)) &&
			!is_in_wave(chosen, request)) {
			best = request;
		}
	}
	return best;
}

static void drop_aged(const agent_config *config, outbox *from)
{
	/* The margin lets a request that was made of data just young enough be sent. */
	int64_t oldest = units_now() - config->max_age - config->max_age / 20 - 2 * NS_PER_SECOND;
	int64_t count = 0;
	for (size_t i = 0; config->max_age && i < from->state.requests.count; i++) {
		state_request *request = &from->state.requests.items[i];
		if (!request->done && request->start < oldest) {
			outbox_finish_request(from, request);
			count++;
		}
	}
	if (count) {
		message_warning("%s request%s older than %s aged out and will not be sent (see --max-age)",
			units_count(count).text, units_plural(count), units_duration(config->max_age).text);
	}
}

static void note_progress(delivery *sender)
{
	sender->failures = 0;
	sender->retry_at = 0;
	sender->misconfigured = false;
	sender->last_progress = units_monotonic();
	buffer_truncate(&sender->failure, 0);
}

static void note_success(delivery *sender, outbox *from, const state_request *request, const http_outcome *outcome)
{
	const char *shown = sender->http.config->to.shown;
	from->state.delivered++;
	sender->delivered++;
	if (sender->told) {
		sender->told = 0;
		message_note("%s takes data again", shown);
	}
	if (outcome->rejected) {
		sender->rejected++;
		message_warning("%s rejected part of %s%s", shown, request->about, buffer_text(&outcome->text));
	} else if (outcome->text.length) {
		message_warning("%s took %s, and remarked%s", shown, request->about, buffer_text(&outcome->text));
	}
}

static void note_failure(delivery *sender, outbox *from, const http_outcome *outcome)
{
	const agent_config *config = sender->http.config;
	sender->misconfigured = outcome->verdict == HTTP_MISCONFIGURED;
	int64_t wait = backoff(sender);
	if (sender->misconfigured) {
		wait = config->interval > MISCONFIGURED_WAIT ? config->interval : MISCONFIGURED_WAIT;
	}
	sender->retry_at = units_monotonic() + wait;
	sender->failures++;
	if (outcome->retry_after) {
		from->state.not_before = units_now() + outcome->retry_after;
	}
	buffer_truncate(&sender->failure, 0);
	buffer_add_text(&sender->failure, buffer_text(&outcome->text));
	/* A single run speaks once, when it gives up. */
	if (!config->once && !stop_requested() && sender->told != outcome->cause) {
		sender->told = outcome->cause;
		message_warning("%s; the data is kept, and will be tried again", buffer_text(&outcome->text));
	}
}

static bool is_hopeless(state_request *request, const state *known, http_verdict verdict)
{
	if (verdict == HTTP_SUSPECT && request->failures && is_untried(request, known)) {
		request->strikes++;
	}
	request->failures++;
	request->delivered_then = known->delivered;
	return verdict == HTTP_REJECTED ||
		(verdict == HTTP_SUSPECT && request->strikes >= STRIKES_TO_GIVE_UP && request->failures >= FAILURES_TO_GIVE_UP);
}

/* Returns whether other requests may be tried at once. */
static bool settle(delivery *sender, outbox *from, state_request *request, http_outcome *outcome)
{
	if (outcome->verdict == HTTP_DELIVERED) {
		outbox_finish_request(from, request);
		note_progress(sender);
		note_success(sender, from, request, outcome);
	} else if (outcome->verdict == HTTP_CROWDED) {
		crowding_refuse(sender->http.config, &from->state, request, buffer_text(&outcome->text));
		note_progress(sender);
	} else if (is_hopeless(request, &from->state, outcome->verdict)) {
		message_warning("%s was rejected, and is dropped: %s", request->about, buffer_text(&outcome->text));
		outbox_finish_request(from, request);
		note_progress(sender);
		sender->rejected++;
	} else {
		note_failure(sender, from, outcome);
	}
	return request->done || outcome->verdict == HTTP_CROWDED ||
		(outcome->verdict == HTTP_SUSPECT && !outcome->retry_after);
}

/* Empty if there is nothing to send now. After a failure, only an untried request is worth sending. */
static wave gather_wave(const delivery *sender, outbox *from, bool failed)
{
	wave next = {0};
	int64_t size = 0;
	size_t most = sender->slow_answers >= SLOW_ANSWERS_FOR_WAVES ? WAVE_MAX : 1;
	for (state_request *request; next.count < most && (request = next_request(sender, &from->state, &next));) {
		size += request->size;
		if ((failed && !is_untried(request, &from->state)) || (next.count && size > WAVE_SIZE_MAX)) {
			break;
		}
		http_request *post = &next.posts[next.count];
		*post = (http_request){.content_type = request->content_type, .gzipped = request->gzipped};
		if (!outbox_read_request(from, request, &post->body)) {
			buffer_free(&post->body);
			break;
		}
		next.requests[next.count++] = request;
	}
	return next;
}

/* Returns whether other requests may be tried at once. */
static bool send_wave(delivery *sender, outbox *from, wave *next)
{
	int64_t began = units_monotonic();
	http_post(&sender->http, next->posts, next->count);
	if (sender->http.config->to.backend->takes_waves && sender->slow_answers < SLOW_ANSWERS_FOR_WAVES) {
		sender->slow_answers = units_monotonic() - began >= SLOW_ANSWER ? sender->slow_answers + 1 : 0;
	}
	/* Successes come first, or they would end the pause that a failure beside them calls for. */
	for (size_t i = 0; i < next->count; i++) {
		if (next->posts[i].outcome.verdict == HTTP_DELIVERED) {
			settle(sender, from, next->requests[i], &next->posts[i].outcome);
		}
	}
	bool goes_on = true;
	int failures = sender->failures;
	for (size_t i = 0; i < next->count; i++) {
		if (next->posts[i].outcome.verdict != HTTP_DELIVERED) {
			sender->slow_answers = 0;
			sender->failures = failures; /* however many fail together, the pause doubles once */
			goes_on &= settle(sender, from, next->requests[i], &next->posts[i].outcome);
		}
		buffer_free(&next->posts[i].outcome.text);
		buffer_free(&next->posts[i].body);
	}
	return goes_on;
}

static void send_requests(delivery *sender, outbox *from)
{
	http_refresh(&sender->http);
	for (bool failed = false; !from->problem.length && !stop_overdue(); failed = sender->failures > 0) {
		wave next = gather_wave(sender, from, failed);
		if (!next.count || !send_wave(sender, from, &next)) {
			break;
		}
	}
}

void delivery_run(delivery *sender, outbox *from)
{
	drop_aged(sender->http.config, from);
	if (!delivery_delay(sender, &from->state) && outbox_waiting(from)) {
		send_requests(sender, from);
	}
	sender->rejected += crowding_make_room(from);
	sender->crowded = time_aside(sender, &from->state) > 0;
}

void delivery_free(delivery *sender)
{
	http_free(&sender->http);
	buffer_free(&sender->failure);
}
