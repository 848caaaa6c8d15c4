/* An output file that is replaced only by a complete one, and is never world-readable. */
#ifndef SONDE_UTIL_OUTPUT_H
#define SONDE_UTIL_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
	FILE *stream;
	char *path; /* NULL for standard output */
	char *temporary; /* NULL where the target is no regular file, and so is written directly */
} output;

/* NULL or "-" is standard output. Says why if it fails. One output may be open at a time: its temporary file is
 * removed at exit, and on a fatal signal that the command does not handle itself. */
bool output_open(output *file, const char *path);
/* Puts the file in place, or says why not (also for any earlier failed write). Closes it either way. */
bool output_commit(output *file);
void output_discard(output *file);

#endif
