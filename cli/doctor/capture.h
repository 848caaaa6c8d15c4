/* Runs a program for what it prints, within limits of time and size. */
#ifndef SONDE_DOCTOR_CAPTURE_H
#define SONDE_DOCTOR_CAPTURE_H

#include <stdbool.h>

#include "util/memory.h"

typedef struct {
	char *text;
	ARRAY(char *) lines; /* of both output streams, pointing into `text` */
	char *failure; /* why it did not end with status 0, or NULL */
} capture;

/* `variable`, unless NULL, is a NAME=VALUE for the program's environment. */
capture capture_run(const char *const *argv, const char *variable);
void capture_free(capture *of);

#endif
