#include "labels.h"
#include "clients/directories.h"
#include "probes/io.h"
#include "probes/sites.h"
#include "recording/escapes.h"
#include "recording/log.h"

#define PAIRS_AT offsetof(sonde_labels_message, pairs)

typedef struct sonde_labels_state {
	sonde_labels_message draft; /* not on the stack, which may be a small fiber's */
} sonde_labels_state;

const sonde_state_layout sonde_labels_layout = {SONDE_STATE_AT(labelling)};

void sonde_labels_release(sonde_labels *saved)
{
	if (saved && --saved->references == 0) {
		free(saved);
	}
}

sonde_labels *sonde_labels_save(sonde_thread *thread)
{
	sonde_labels *labels = SONDE_LOAD(thread->labels);
	if (labels) {
		labels->references++;
	}
	return labels;
}

void sonde_labels_restore(sonde_thread *thread, sonde_labels *saved)
{
	sonde_labels *old = SONDE_LOAD(thread->labels);

	if (saved != old) {
		sonde_directories_settle();
		sonde_sites_settle(thread);
		sonde_io_settle(thread);
	}
	SONDE_STORE(thread->labels_hash, saved ? saved->hash : 0);
	atomic_store(&thread->labels, saved);
	sonde_labels_release(old);
}

static void publish(sonde_thread *thread, const sonde_labels_message *message, size_t size)
{
	sonde_labels *labels = message->flags || message->count ? malloc(offsetof(sonde_labels, message) + size) : NULL;

	if (labels) {
		labels->hash = sonde_hash(0, (sonde_text){(const char *) message, size});
		labels->size = size;
		labels->references = 1;
		memcpy(&labels->message, message, size);
	}
	sonde_labels_restore(thread, labels);
}

/* Returns the size. */
static size_t copy_present(sonde_thread *thread, sonde_labels_message *to)
{
	const sonde_labels *labels = SONDE_LOAD(thread->labels);

	if (!labels) {
		memset(to, 0, PAIRS_AT);
		return PAIRS_AT;
	}
	memcpy(to, &labels->message, labels->size);
	return labels->size;
}

static uint8_t *put_text(uint8_t *at, sonde_text text)
{
	*at = text.length;
	return mempcpy(at + 1, text.bytes, text.length);
}

void sonde_labels_set(sonde_thread *thread, sonde_text key, sonde_text value)
{
	sonde_labels_message *message = &thread->labelling->draft;
	uint8_t *end = (uint8_t *) message + copy_present(thread, message);

	key.length = SONDE_MIN(key.length, SONDE_LABEL_TEXT_MAX);
	value.length = SONDE_MIN(value.length, SONDE_LABEL_TEXT_MAX);
	for (const uint8_t *at = message->pairs; at < end;) {
		uint8_t *pair = (uint8_t *) at;
		bool same = sonde_text_equals(sonde_labels_next(&at), key);
		sonde_labels_next(&at);
		if (same) {
			memmove(pair, at, end - at);
			end -= at - pair;
			message->count--;
			break;
		}
	}
	if (value.bytes && key.length > 0) {
		if (message->count == SONDE_LABELS_MAX) {
			sonde_log_note(SONDE_LOG_WARNING, NULL, "labels beyond %d at a time are ignored", SONDE_LABELS_MAX);
			return;
		}
		end = put_text(put_text(end, key), value);
		message->count++;
	}
	publish(thread, message, end - (uint8_t *) message);
}

/* A shorter id is padded with zeros, as tracers with 64-bit ids do. All zeros means none. */
static bool read_id(sonde_text text, uint8_t *id, size_t size, sonde_labels_message *message, int flag)
{
	if (text.length > 2 * size) {
		return false;
	}
	for (size_t i = 0, place = 2 * size - text.length; i < text.length; i++, place++) {
		int digit = sonde_hex_value(text.bytes[i]);
		if (digit < 0) {
			return false;
		}
		id[place / 2] |= digit << (place % 2 ? 0 : 4);
		message->flags |= digit ? flag : 0;
	}
	return true;
}

static void clear_span(sonde_labels_message *message)
{
	message->flags = 0;
	memset(message->trace_id, 0, sizeof(message->trace_id));
	memset(message->span_id, 0, sizeof(message->span_id));
}

bool sonde_labels_set_span(sonde_thread *thread, sonde_text trace_id, sonde_text span_id)
{
	sonde_labels_message *message = &thread->labelling->draft;
	size_t size = copy_present(thread, message);

	clear_span(message);
	bool valid = read_id(trace_id, message->trace_id, SONDE_TRACE_ID_SIZE, message, SONDE_LABELS_HAS_TRACE) &&
		read_id(span_id, message->span_id, SONDE_SPAN_ID_SIZE, message, SONDE_LABELS_HAS_SPAN);
	if (!valid) {
		clear_span(message);
	}
	publish(thread, message, size);
	return valid;
}

void sonde_labels_set_traceparent(sonde_thread *thread, const char *header)
{
	const sonde_labels *labels = SONDE_LOAD(thread->labels);

	if (labels && labels->message.flags) {
		return;
	}
	/* "version-trace-parent-flags". The parent is the caller's span, not one of ours. */
	if (header && strnlen(header, 55) == 55 && header[2] == '-' && header[35] == '-' && header[52] == '-' &&
		sonde_hex_value(header[0]) >= 0 && sonde_hex_value(header[1]) >= 0 && strncasecmp(header, "ff", 2) != 0) {
		sonde_labels_set_span(thread, (sonde_text){header + 3, 32}, SONDE_NO_TEXT);
	}
}
