/* What the clients of files and of sockets share. PHP thread; errno is kept. */
#ifndef SONDE_STREAMS_H
#define SONDE_STREAMS_H

#include "client.h"

/* What is remembered of an open stream, outside PHP's heap. */
typedef struct {
	const php_stream *stream; /* only compared */
	bool is_persistent;
	bool has_read; /* since it was opened, written or moved in */
	bool is_mid_write; /* the next write goes on with the last one */
	bool has_failed; /* `call` has */
	bool is_data; /* a file, but none that include or require has opened */
	uint64_t directory; /* of a file */
	/* Of a socket or a program's pipe; both shapes are held. Without `exchange`, a write begins no new call. */
	sonde_shape *exchange;
	sonde_call call;
} sonde_open_stream;

/* The pointers that these two give do not outlast a call that can run PHP code, or open or close a stream. */
sonde_open_stream *sonde_stream_remember(const php_stream *stream); /* a blank one; NULL when memory runs out */
sonde_open_stream *sonde_stream_find(const php_stream *stream); /* or NULL */
void sonde_stream_forget(const php_stream *stream);
/* All but the persistent ones. */
void sonde_streams_end_request(void);

/* What sonde_stream_find() or sonde_stream_remember() gave last. It may hold another stream by now, or be NULL. */
extern SONDE_THREAD_LOCAL sonde_open_stream *sonde_last_stream;

/* sonde_stream_find(), but quick for a stream that is used again and again. */
static inline sonde_open_stream *sonde_stream_recall(const php_stream *stream)
{
	sonde_open_stream *last = sonde_last_stream;

	return last && last->stream == stream ? last : sonde_stream_find(stream);
}

/* PHP copies one stream to another in pieces of this size. */
#define SONDE_STREAM_PIECE 8192

/* Whether a write is only a part of what the application asked for. */
static inline bool sonde_write_goes_on(size_t size, ssize_t written)
{
	return written >= 0 && ((size_t) written < size || size == SONDE_STREAM_PIECE);
}

#endif
