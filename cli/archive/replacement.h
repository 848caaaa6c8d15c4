/* A new store is filled under another name, and then takes its place. So readers never meet half of one, and a file
 * without tables is a damaged one. Only the archiver whose turn it is may do this. */
#ifndef SONDE_ARCHIVE_REPLACEMENT_H
#define SONDE_ARCHIVE_REPLACEMENT_H

#include "history/database.h"

typedef struct {
	const char *path;
	char *draft; /* where it is meanwhile */
	database db;
} replacement;

/* Opens an empty store. Finish it either way. */
bool replacement_begin(replacement *of, const char *path);
/* Puts it in place, unless its database has failed. With a suffix, the old file stays under that. Returns NULL, or why
 * it could not; the caller frees that. */
char *replacement_finish(replacement *of, const char *suffix);
/* Both, for the first store. */
char *replacement_create(const char *path);

#endif
