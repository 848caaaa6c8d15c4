/* The user's own code: all that is not a library's. It is where something can be changed. */
#ifndef SONDE_ANALYSIS_OWN_CODE_H
#define SONDE_ANALYSIS_OWN_CODE_H

#include "store/profile.h"

/* Set `p`, and zero the rest. */
typedef struct {
	const profile *p;
	map verdicts; /* private: by file */
} own_code;

bool own_code_has(own_code *own, frame_id frame);
/* The innermost frame of it, or 0. A script that only starts a library does not count: a front controller, or one
 * that includes a library's script. */
frame_id own_code_line(own_code *own, stack_id stack);
/* The same, or else the innermost line of any code. */
frame_id own_code_site(own_code *own, stack_id stack);
void own_code_free(own_code *own);

#endif
