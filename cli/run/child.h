/* Runs the profiled command so that the caller cannot tell that Sonde stands in between. */
#ifndef SONDE_RUN_CHILD_H
#define SONDE_RUN_CHILD_H

#include <stdbool.h>

#include "run/strays.h"

typedef struct {
	bool started; /* else the reason has been given */
	int status; /* as from waitpid */
	bool survivors; /* descendants that are still running */
} child_result;

/* From here on, signals wait: for the command while it runs, and in vain while its recording is saved. */
void child_hold_signals(void);
child_result child_run(char *const *argv, strays *seen);
/* Returns the command's exit status, or dies of the signal that it died of. */
int child_pass_on(child_result result);

#endif
