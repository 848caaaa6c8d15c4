/* Finds the segments of one file, and what is wrong with it. */
#ifndef SONDE_READ_SCAN_H
#define SONDE_READ_SCAN_H

#include <sys/stat.h>

#include "read/stored.h"
#include "store/profile.h"

typedef struct {
	const struct history *by; /* or NULL */
	uint64_t taken; /* see ledger_entry */
	time_span times;
} archived_part;

typedef struct {
	const char *path; /* valid until the next scan */
	uint64_t file_offset; /* of the segment in its file */
	uint64_t length; /* from the segment's start; a cursor is at most this */
	uint8_t id[SONDE_ID_SIZE], process_id[SONDE_ID_SIZE];
	uint64_t pid, sequence;
	int64_t start, modified; /* nanoseconds since 1970; the latter is the file's */
	time_span times; /* if the catalog is dated: of its start and all its data, counted from that start */
	bool ended; /* it will not grow */
	bool file_damaged; /* its file is among the catalog's `damaged` */

	/* What the reader delivers: the chunks in [from, to). A scan sets them to 0 and `length`; callers may set them to
	 * any length that a scan has given for the segment. */
	uint64_t from, to;

	archived_part archived;
	time_span left; /* data of the archived chunks is not delivered if it begins in this, and not at its end */
	const stored_part *stored; /* or NULL. It has no file, and is delivered whole. */
} catalog_segment;

/* `path` is for messages. */
catalog_segment scan_stored(const stored_part *part, const char *path);

static inline bool scan_has_range(const catalog_segment *entry)
{
	return entry->from < entry->to;
}

/* Of a dated segment, since 1970. */
static inline time_span scan_times(const catalog_segment *of)
{
	return (time_span){of->start + of->times.first, of->start + of->times.last};
}

typedef struct {
	char *path;
	bool named; /* an input itself, and not found in a directory */
	bool warned;
	int error; /* why it cannot be opened */
	char *problem; /* the first, as the rest of a sentence that starts with the path */
	struct stat status; /* at the last scan */
	ARRAY(catalog_segment) segments;
} scanned_file;

/* Brings the file's entry up to date, reading only what is new. */
void scan_file(scanned_file *file, bool dated);
void scan_free(scanned_file *file);

static inline int64_t scan_modified(const struct stat *status)
{
	return status->st_mtim.tv_sec < 9000000000 ? status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec
											   : INT64_MAX;
}

#endif
