/* One user's directory in the spool, and the segment file being written there. Writer thread only.
 *
 * Nothing stays open between flushes, so a file or directory that was deleted or replaced is noticed before the next
 * chunk is encoded, and its space is really free. During a flush the file is locked, which keeps a sweep from packing
 * it.
 *
 * The application may change its user between any two system calls here, and the writer's changes with it. */
#ifndef SONDE_SPOOL_H
#define SONDE_SPOOL_H

#include "segment.h"

#include <fcntl.h>
#include <sys/stat.h>

#define SONDE_OPEN_FLAGS (O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK)
#define SONDE_NAME_SIZE 96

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
	uid_t user; /* the directory's owner */
	gid_t group;
	int error; /* why `directory` is not open */
	bool refused; /* the last chunk was not written */
	char name[SONDE_NAME_SIZE]; /* of the segment's file, or empty */
	uint64_t size;
	/* In the units of the usage file: its size when last seen, and what all writers have added since the file began. */
	uint64_t usage, gained;
} sonde_spool;

/* Opens the directory, making it if need be. True if the current segment's file is still there as it was left. */
bool sonde_spool_open(sonde_spool *spool);
/* The next chunk starts a new file. */
void sonde_spool_leave_file(sonde_spool *spool);
/* 0, or the errno for a chunk that no amount of room would let in. */
int sonde_spool_check_chunk(const sonde_spool *spool, const sonde_buffer *chunk);
/* Writes all of the chunk or none. Logs a failure. */
bool sonde_spool_append(sonde_spool *spool, const sonde_segment_header *header, const sonde_buffer *chunk);
void sonde_spool_close(sonde_spool *spool);

/* For a sweep: a file that no reader sees yet, or -1. There is one at a time. */
int sonde_spool_draft(const sonde_spool *spool);
/* Closes the draft and gives it this name, in one step, or discards it if that is NULL. */
bool sonde_spool_publish(const sonde_spool *spool, int draft, const char *name);
/* Whether this file cannot be opened whoever asks: it is another user's, or closed to its owner. Keeps errno. */
bool sonde_spool_is_foreign(const sonde_spool *spool, const char *name);
/* Closes a locked file. */
void sonde_spool_release(int fd);

/* Makes a directory and its parents, with exactly this mode. Any thread. */
void sonde_spool_create(const char *path, mode_t mode);

static inline int64_t sonde_modified(const struct stat *status)
{
	return SONDE_MIN(SONDE_MAX(status->st_mtim.tv_sec, 0), INT64_MAX / SONDE_SECOND - 1) * SONDE_SECOND +
		status->st_mtim.tv_nsec;
}

#endif
