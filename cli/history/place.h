/* Where a history lies, and whose word it is. Every user who records can make a directory in the spool. */
#ifndef SONDE_HISTORY_PLACE_H
#define SONDE_HISTORY_PLACE_H

#include <stdbool.h>
#include <sys/types.h>

/* The path of the database in `directory`, without links. Or NULL, with the rest of a sentence in `problem`: the
 * directory and its files must belong to root, `owner`, this user or the user sonde, and nobody else may write to them.
 * The caller frees either. */
char *place_find(const char *directory, uid_t owner, char **problem);
/* The same for a spool's history, whose directory is made if it is missing, as private as the spool. It sets errno. */
char *place_make(const char *spool, char **problem);

/* These give a new file in a history the owner of that directory, also where root makes it. The first lets its group
 * read it, if that may read the directory; the second gives a descriptor. Both set errno if they fail. */
bool place_make_file(const char *path);
int place_open_private(const char *path);

#endif
