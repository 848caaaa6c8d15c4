/* Counts file calls by directory in each request, and makes operations of those that turn out slow or frequent. PHP
 * thread, while operations are on; errno is kept. */
#ifndef SONDE_DIRECTORIES_H
#define SONDE_DIRECTORIES_H

#include "probes/operations.h"

extern const sonde_state_layout sonde_directories_layout;

typedef enum {
	SONDE_FILE_OPEN,
	SONDE_FILE_STAT,
	SONDE_FILE_READ,
	SONDE_FILE_WRITE,
	SONDE_FILE_FSYNC,
	SONDE_FILE_UNLINK,
	SONDE_FILE_RENAME,
	SONDE_FILE_MKDIR,
	SONDE_FILE_RMDIR,
	SONDE_FILE_OPENDIR,
	SONDE_FILE_FLOCK,
} sonde_file_verb;

typedef struct {
	sonde_file_verb verb;
	uint64_t directory; /* from sonde_directory_key() */
	const char *path; /* of a file in it, for when its name is needed */
	bool is_directory; /* the path is the directory's own */
	int64_t start, end;
	bool is_new; /* else it is more of a call that is counted already */
	bool has_failed;
} sonde_file_call;

/* The same for directories that fold to the same text, and 0 for a URL. */
uint64_t sonde_directory_key(sonde_text directory);
/* Lends the shape for a call on a file, or on something else if the path is NULL. */
sonde_shape *sonde_directory_shape(sonde_file_verb verb, const char *path);
void sonde_directory_count(const sonde_file_call *call);

#endif
