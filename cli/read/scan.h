/* Finds the segments of one file, and what is wrong with it. Private to the catalog. */
#ifndef SONDE_READ_SCAN_H
#define SONDE_READ_SCAN_H

#include <sys/stat.h>

#include "read/catalog.h"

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
