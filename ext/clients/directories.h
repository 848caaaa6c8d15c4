/* Counts file calls by directory in each request, and makes operations of those that turn out slow or frequent. PHP
 * thread, while operations are on; errno is kept. */
#ifndef SONDE_DIRECTORIES_H
#define SONDE_DIRECTORIES_H

#include "probes/operations.h"

#define SONDE_DIRECTORY_SLOTS 1024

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
/* Records the calls that are held back. Call it before the request or the labels change. */
void sonde_directories_settle(void);
void sonde_directories_end_request(void);

/* The rest is here so that sonde_directory_count() can be inlined. */

/* One kind of call in one directory, in one request. */
typedef struct {
	uint64_t key, request;
	sonde_outcome batch; /* the calls that are held back */
	int64_t end;
	int64_t due_duration, due_age;
	uint32_t due_count;
	sonde_call call; /* Its start is the batch's, or 0. It holds a shape once the tally is an operation. */
} sonde_tally;

/* Both tables are open-addressed. */
typedef struct sonde_directories_state {
	uint64_t request, newest; /* the last that looked for a tally, and the highest */
	uint64_t experience; /* in calls */
	uint32_t folded_used, tallies_used, operation_count;
	bool has_operations;
	uint16_t used[SONDE_DIRECTORY_SLOTS]; /* the tallies that are not empty */
	uint16_t operations[SONDE_DIRECTORY_SLOTS]; /* the tallies that hold a shape */
	/* Folding is dear, so a directory is folded once. */
	struct {
		uint64_t hash, key;
	} folded[SONDE_DIRECTORY_SLOTS];
	sonde_tally tallies[SONDE_DIRECTORY_SLOTS]; /* an empty one has no request */
} sonde_directories_state;

static inline size_t sonde_directory_slot(uint64_t hash)
{
	return (hash >> 32) % SONDE_DIRECTORY_SLOTS;
}

static inline uint64_t sonde_tally_key(sonde_file_verb verb, uint64_t directory)
{
	return directory + (verb + 1) * 0x9e3779b97f4a7c15ULL;
}

/* Inside a request. */
sonde_tally *sonde_tally_find(sonde_file_verb verb, uint64_t directory);
/* Ends a batch that is due. */
void sonde_tally_report(sonde_tally *tally, const sonde_file_call *last);

static zend_always_inline void sonde_directory_count(sonde_file_call call)
{
	uint64_t request = SONDE_LOAD(sonde_current->feed.request), key = sonde_tally_key(call.verb, call.directory);
	sonde_tally *tally = &sonde_current->directories->tallies[sonde_directory_slot(key)];

	if (!request || !call.directory) {
		return;
	}
	if (tally->key != key || tally->request != request) {
		tally = sonde_tally_find(call.verb, call.directory);
	}
	tally->call.start = tally->call.start ? tally->call.start : call.start;
	tally->end = call.end;
	tally->batch.count += call.is_new;
	tally->batch.errors += call.has_failed;
	tally->batch.duration += call.end - call.start;
	if (UNEXPECTED(tally->batch.count >= tally->due_count || tally->batch.duration >= tally->due_duration ||
			call.end - tally->call.start >= tally->due_age)) {
		/* A copy, so that the compiler need not build the call in memory otherwise. */
		sonde_file_call last = call;
		sonde_tally_report(tally, &last);
	}
}

#endif
