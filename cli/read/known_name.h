/* Names a function as people know it: by its hook or pattern, or by its template. */
#ifndef SONDE_READ_KNOWN_NAME_H
#define SONDE_READ_KNOWN_NAME_H

#include "store/profile.h"

/* The fields at the end of a function's record. */
typedef struct {
	string_id argument, template, template_file;
	uint32_t template_line, checksum;
} known_name;

/* What a verbatim profile keeps beside a function. A template has one function for each of its lines. */
typedef struct {
	known_name known;
	uint32_t line;
} recorded_name;

/* Leaves a function alone that has neither an argument nor a template. */
void known_name_apply(profile *p, profile_function *function, const known_name *known);

#endif
