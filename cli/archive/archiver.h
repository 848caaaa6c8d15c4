/* One pass: all that a spool has gained goes into its history. Archivers take turns, and each step is a transaction, so
 * one may be killed at any moment. */
#ifndef SONDE_ARCHIVE_ARCHIVER_H
#define SONDE_ARCHIVE_ARCHIVER_H

#include "read/catalog.h"

/* Set the first four, and zero the rest. */
typedef struct {
	char *directory;
	int64_t max_age, max_size; /* to be stored by the first pass, unless they are 0 */
	bool check; /* the first pass searches all of the store for damage, however large it is */

	/* After a pass. */
	char *problem; /* why it failed, or NULL */
	bool refused; /* that will not pass by itself */
	int64_t taken; /* bytes of the spool */
	int64_t size; /* of the history */
	time_span extent;
	int64_t pause; /* until the next */

	/* Private. */
	catalog spool;
	size_t deferred; /* see backlog */
} archiver;

/* With `thorough` it leaves nothing for later. Without, it lets another's pass of a moment ago do. */
void archiver_pass(archiver *of, bool thorough);
void archiver_free(archiver *of);

#endif
