#include "timeline.h"
#include "heap.h"
#include "recording/file_name.h"
#include "retained.h"
#include "settings/settings.h"

#include <errno.h>

/* Enough for a large page without opcache. Beyond it, collections and compilations are merged. */
#define EVENTS_PER_EPOCH 1500

typedef struct sonde_timeline_state {
	uint32_t epoch;
	uint32_t sent; /* in this epoch */
	uint32_t collections; /* nested, through destructors */
	sonde_event_message merged[SONDE_EVENT_EVAL + 1];
} sonde_timeline_state;

const sonde_state_layout sonde_timeline_layout = {SONDE_STATE_AT(timeline)};

static void post(sonde_thread *thread, sonde_event_kind kind, const sonde_event_message *event, sonde_text text)
{
	sonde_channel *channel = sonde_own_channel(thread);
	int saved = errno;

	sonde_channel_commit(channel,
		(kind != SONDE_EVENT_FATAL || sonde_thread_put_place(thread)) &&
			sonde_channel_put(channel, SONDE_OP_EVENT, kind, event, sizeof(*event), text),
		SONDE_DROPPED_EVENTS);
	errno = saved;
}

void sonde_timeline_settle(sonde_thread *thread)
{
	for (size_t kind = 0; kind < SONDE_COUNT(thread->timeline->merged); kind++) {
		sonde_event_message *merged = &thread->timeline->merged[kind];
		if (merged->count) {
			post(thread, kind, merged, SONDE_NO_TEXT);
			*merged = (sonde_event_message){0};
		}
	}
}

void sonde_timeline_event(sonde_thread *thread, sonde_event_kind kind, int64_t start, uint64_t value, sonde_text text)
{
	if (!thread || !(sonde_settings.probes & SONDE_PROBE_TIMELINE)) {
		return;
	}
	sonde_timeline_state *timeline = thread->timeline;
	sonde_event_message event = {sonde_thread_stamp(thread), 0, 1, value};

	if (start) {
		event.duration = event.stamp.time - start;
		event.stamp.time = start;
	}
	if (timeline->epoch != sonde_thread_epoch(thread)) {
		timeline->epoch = sonde_thread_epoch(thread);
		timeline->sent = 0;
		sonde_timeline_settle(thread);
	}
	if (kind == SONDE_EVENT_IDLE || kind >= SONDE_COUNT(timeline->merged) ||
		(timeline->sent++ < EVENTS_PER_EPOCH && !sonde_channel_is_pressed(sonde_own_channel(thread)))) {
		post(thread, kind, &event, text);
		return;
	}
	sonde_event_message *merged = &timeline->merged[kind];
	merged->stamp = merged->count++ ? merged->stamp : event.stamp;
	merged->duration += event.duration;
	merged->value += value;
}

void sonde_timeline_collecting(void)
{
	sonde_thread *thread = sonde_current;

	if (thread && thread->timeline->collections++ == 0) {
		SONDE_STORE(thread->vm.collector_caller, EG(current_execute_data));
		SONDE_STORE(thread->vm.collecting, true);
	}
}

void sonde_timeline_collected(int64_t start, bool induced, int count)
{
	sonde_thread *thread = sonde_current;

	if (thread && thread->timeline->collections > 0 && --thread->timeline->collections == 0) {
		SONDE_STORE(thread->vm.collecting, false);
		sonde_timeline_event(thread, SONDE_EVENT_GC, start, count, sonde_text_of(induced ? "induced" : "engine"));
	}
}

void sonde_timeline_compiled(int64_t start, const zend_string *path)
{
	char buffer[SONDE_STRING_MAX];
	sonde_text name = sonde_file_name(sonde_text_from(path), buffer);

	sonde_timeline_event(sonde_current, path ? SONDE_EVENT_COMPILE : SONDE_EVENT_EVAL, start, 0, name);
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* Messages can hold private data, so only their kind is kept. */
void sonde_timeline_fatal_error(int type, const zend_string *message)
{
	sonde_thread *thread = sonde_current;
	const char *text = sonde_text_from(message).bytes, *kind = "error";
	uint64_t asked = 0;

	if (!thread) {
		return;
	}
	bool at_limit = type == E_ERROR && starts_with(text, "Allowed memory size of ");
	if (at_limit) {
		static const char lead[] = "tried to allocate ";
		const char *found = strstr(text, lead);
		asked = found ? strtoull(found + strlen(lead), NULL, 10) : 0;
		kind = SONDE_FATAL_MEMORY_LIMIT;
	} else if (starts_with(text, "Maximum execution time of ")) {
		kind = "time limit";
	} else if (starts_with(text, "Uncaught ")) {
		kind = "uncaught exception";
	} else if (type & (E_PARSE | E_COMPILE_ERROR)) {
		kind = "compile error";
	}
	sonde_timeline_event(thread, SONDE_EVENT_FATAL, 0, asked, sonde_text_of(kind));
	if (at_limit) {
		sonde_retained_at_limit(thread);
		sonde_heap_at_limit(thread);
	}
	/* The engine jumps out of a collection that was running. */
	thread->timeline->collections = 0;
	SONDE_STORE(thread->vm.collecting, false);
}

void sonde_timeline_opcache_restart(const char *reason)
{
	sonde_timeline_event(sonde_current, SONDE_EVENT_OPCACHE_RESTART, 0, 0, sonde_text_of(reason));
}
