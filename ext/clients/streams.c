#include "streams.h"

#include <errno.h>

#define LEAST_SIZE 8

/* Open-addressed, and at most half full. It is freed whenever a request leaves it empty, since nothing tells of a
 * thread's end after its persistent streams are closed. */
static SONDE_THREAD_LOCAL struct {
	sonde_open_stream *entries;
	size_t mask, count;
} table;

SONDE_THREAD_LOCAL sonde_open_stream *sonde_last_stream;

static size_t home_of(const php_stream *stream)
{
	return ((uintptr_t) stream * 0x9e3779b97f4a7c15ULL >> 32) & table.mask;
}

/* Its entry, or the empty one that it would get. */
static sonde_open_stream *entry_for(const php_stream *stream)
{
	size_t at = home_of(stream);

	while (table.entries[at].stream && table.entries[at].stream != stream) {
		at = (at + 1) & table.mask;
	}
	return &table.entries[at];
}

static void release(const sonde_open_stream *entry)
{
	if (entry->call.shape || entry->exchange) {
		sonde_shape_release(entry->exchange);
		sonde_shape_release(entry->call.shape);
	}
}

static zend_never_inline bool grow(void)
{
	sonde_open_stream *old = table.entries;
	size_t old_size = old ? table.mask + 1 : 0, size = SONDE_MAX(2 * old_size, LEAST_SIZE);
	int saved = errno;
	sonde_open_stream *entries = calloc(size, sizeof(*entries));

	if (entries) {
		table.entries = entries;
		table.mask = size - 1;
		for (size_t i = 0; i < old_size; i++) {
			if (old[i].stream) {
				*entry_for(old[i].stream) = old[i];
			}
		}
		free(old);
		sonde_last_stream = NULL;
	}
	errno = saved;
	return entries;
}

sonde_open_stream *sonde_stream_remember(const php_stream *stream)
{
	if (2 * table.count >= table.mask && !grow()) {
		return NULL;
	}
	sonde_open_stream *entry = entry_for(stream);

	table.count += !entry->stream;
	release(entry);
	*entry = (sonde_open_stream){stream, stream->is_persistent};
	return sonde_last_stream = entry;
}

sonde_open_stream *sonde_stream_find(const php_stream *stream)
{
	sonde_open_stream *entry = table.count ? entry_for(stream) : NULL;

	return sonde_last_stream = entry && entry->stream ? entry : NULL;
}

/* Later entries move up, so that none lies beyond a hole. */
static void drop(sonde_open_stream *entry)
{
	size_t hole = entry - table.entries;

	release(entry);
	for (size_t at = (hole + 1) & table.mask; table.entries[at].stream; at = (at + 1) & table.mask) {
		if (((at - home_of(table.entries[at].stream)) & table.mask) >= ((at - hole) & table.mask)) {
			table.entries[hole] = table.entries[at];
			hole = at;
		}
	}
	table.entries[hole].stream = NULL;
	table.entries[hole].exchange = table.entries[hole].call.shape = NULL;
	table.count--;
}

static void free_if_empty(void)
{
	if (table.count == 0) {
		int saved = errno;
		free(table.entries);
		table.entries = sonde_last_stream = NULL;
		table.mask = 0;
		errno = saved;
	}
}

void sonde_stream_forget(const php_stream *stream)
{
	sonde_open_stream *entry = sonde_stream_recall(stream);

	if (entry) {
		bool was_persistent = entry->is_persistent;
		drop(entry);
		if (was_persistent) {
			free_if_empty();
		}
	}
}

/* After a fatal error, some streams are freed without being closed. */
void sonde_streams_end_request(void)
{
	for (size_t i = 0; table.count > 0 && i <= table.mask; i++) {
		while (table.entries[i].stream && !table.entries[i].is_persistent) {
			drop(&table.entries[i]);
		}
	}
	free_if_empty();
}
