/* One user's directory in the spool, and the segment file being written there. Writer thread only.
 *
 * Nothing stays open between flushes, so a file or directory that was deleted or replaced is noticed before the next
 * chunk is encoded, and its space is really free. */
#ifndef SONDE_SPOOL_H
#define SONDE_SPOOL_H

#include "segment.h"

typedef struct {
	const char *path;
	uint64_t max_size; /* 0 for no limit */
	int64_t max_age; /* 0 for no limit */
	bool shared; /* other users record there too, so a spool that has gone is made again for all */
} sonde_spool_options;

typedef struct {
	sonde_spool_options options;
	int directory; /* the user's; -1 when closed */
	int file;
	gid_t group;
	int error; /* why `directory` is not open */
	char name[96]; /* of the segment's file, or empty */
	uint64_t size;
} sonde_spool;

/* Opens the directory, making it if need be. True if the current segment's file is still there as it was left. */
bool sonde_spool_open(sonde_spool *spool);
/* The next chunk starts a new file. */
void sonde_spool_leave_file(sonde_spool *spool);
/* Writes all of the chunk or none. Logs a failure. */
bool sonde_spool_append(sonde_spool *spool, const sonde_segment_header *header, const sonde_buffer *chunk);
void sonde_spool_close(sonde_spool *spool);

/* The rate that `sonde boost` asks for now, or 0. */
uint32_t sonde_spool_boost(const sonde_spool *spool);
/* Makes a directory and its parents, with exactly this mode. Any thread. */
void sonde_spool_create(const char *path, mode_t mode);

#endif
