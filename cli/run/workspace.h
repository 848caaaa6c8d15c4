/* The temporary directory of one `sonde run`, and the environment that points PHP to it. */
#ifndef SONDE_RUN_WORKSPACE_H
#define SONDE_RUN_WORKSPACE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
	char *path, *spool;
	char *outer_spool; /* of a `sonde run` that this one runs under, or NULL */
} workspace;

/* Also sets the environment for the command. Says why if it fails. */
bool workspace_create(workspace *place, int hz);

/* Gives each distinct reason why a PHP was not profiled. Returns how many there are. */
size_t workspace_report_notes(const workspace *place, size_t *loaded);

/* Processes that live on would make the spool again and fill it without limit, and would read ini files from a
 * directory that anyone could then create. `keep_name` leaves an empty file in its place, which stops both. */
void workspace_remove(workspace *place, bool keep_name);

#endif
