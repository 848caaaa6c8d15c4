/* Finds the PHPs under the command that `sonde run` cannot reach, so that their absence is not taken for idleness.
 * It looks now and then, so it may miss one that lives for less than a tenth of a second. */
#ifndef SONDE_RUN_STRAYS_H
#define SONDE_RUN_STRAYS_H

#include "read/catalog.h"

#include <sys/types.h>
#include <time.h>

/* The least nanoseconds between looks. */
#define STRAYS_GAP 50000000

typedef enum {
	STRAY_FILTERED,
	STRAY_UNDER_ARTISAN,
	STRAY_NO_INI,
	STRAY_OTHER_USER,
	STRAY_CAUSES,
} stray_cause;

typedef struct {
	const char *workspace; /* the path with which a PHP's PHP_INI_SCAN_DIR must end */
	size_t count;
	struct stray {
		pid_t pid;
		stray_cause cause;
	} found[1024];
} strays;

/* Returns how long to wait before the next look. */
struct timespec strays_look(strays *list);
/* Gives each distinct reason why one is not in the recording. Returns how many there are. */
size_t strays_report(const strays *list, const catalog *recorded);

#endif
