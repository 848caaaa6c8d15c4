/* What a copy of the process finds out about its heap. It lies in memory that the two share, and the copy may have gone
 * wrong in any way, so the writer believes no number in it. */
#ifndef SONDE_RETENTION_H
#define SONDE_RETENTION_H

#include "message.h"

#define SONDE_PATHS_MAX 4096
#define SONDE_STEP_TEXT_MAX 216

/* A path is its parent's, and one more step. Paths count from 1, and a parent comes before its children. */
typedef struct {
	uint64_t bytes, values;
	uint64_t shared_values, references; /* from other paths */
	uint16_t parent, sharer;
	uint8_t kind; /* a sonde_function_kind */
	uint8_t length;
	char text[SONDE_STEP_TEXT_MAX];
} sonde_path;

typedef enum {
	SONDE_COPY_UNFINISHED,
	SONDE_COPY_DONE,
	SONDE_COPY_OUT_OF_TURN, /* no failure: another process was copied a moment ago */
	SONDE_COPY_NO_ROOM,
	SONDE_COPY_REFUSED,
	SONDE_COPY_OTHER_ALLOCATOR,
	SONDE_COPY_NO_MEMORY,
	SONDE_COPY_CRASHED,
	SONDE_COPY_KILLED,
	SONDE_COPY_CROWDED_OUT,
	SONDE_COPY_TIMED_OUT,
	SONDE_COPY_ABANDONED,
	SONDE_COPY_OUTCOMES,
} sonde_copy_outcome;

typedef struct {
	uint32_t outcome; /* a sonde_copy_outcome */
	uint32_t count;
	int64_t duration;
	int64_t outside; /* what the process has grown by outside PHP's heap, or -1 */
	uint16_t keepers[SONDE_HEAP_SLOTS]; /* the path of each sampled block, or 0 */
	sonde_path paths[SONDE_PATHS_MAX];
} sonde_retention;

#endif
