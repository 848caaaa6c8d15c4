/* An input file, read through a window. It is not mapped, because a file may shrink during a read. */
#ifndef SONDE_READ_SOURCE_H
#define SONDE_READ_SOURCE_H

#include <sys/stat.h>

#include "read/cursor.h"

/* A file with no magic this near its start is no recording. A writer ends a segment before it is that long. */
#define SOURCE_SEARCH_MAX (32 << 20)

typedef struct {
	int descriptor;
	struct stat status; /* when it was opened */
	uint8_t *window;
	uint64_t window_offset;
	size_t window_length, window_capacity;
	int error; /* of a failed read */
} source;

typedef enum {
	CHUNK_WHOLE,
	CHUNK_CUT,
	CHUNK_DAMAGED,
} chunk_state;

/* Sets errno if it fails. A pipe, or "-", is copied to a temporary file, so that it can be opened again. */
bool source_open(source *file, const char *path);
void source_close(source *file);

/* Reads nothing past `end`, so that a short segment in a long file costs no whole window. */
static inline void source_end_at(source *file, uint64_t end)
{
	file->status.st_size = end < (uint64_t) file->status.st_size ? (off_t) end : file->status.st_size;
}

/* Up to `length` bytes, which hold until the next call. */
cursor source_bytes(source *file, uint64_t offset, size_t length);
/* The payload of the chunk at `offset`. */
chunk_state source_chunk(source *file, uint64_t offset, bool check, cursor *payload);
/* Where the first magic at or after `offset` is, or the file's size. The search gives up at about `end`. */
uint64_t source_find_magic(source *file, uint64_t offset, uint64_t end);

static inline uint32_t source_u32(const uint8_t *bytes)
{
	return bytes[0] | (uint32_t) bytes[1] << 8 | (uint32_t) bytes[2] << 16 | (uint32_t) bytes[3] << 24;
}

/* While it is on, this thread opens no link and no pipe, which another user may have put in a file's place. */
void source_confine(bool on);

#endif
