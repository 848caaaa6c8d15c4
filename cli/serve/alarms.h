/* Says on standard error, once, that a recent deploy made things worse, whether or not anybody has the page open. */
#ifndef SONDE_SERVE_ALARMS_H
#define SONDE_SERVE_ALARMS_H

#include "serve/config.h"
#include "serve/jobs.h"

/* Zero it. */
typedef struct {
	job *look;
	int64_t began, due; /* monotonic: of this look, and of the next */
	int64_t time, last_time; /* since 1970: of this look, and of the last good one */
	ARRAY(int64_t) raised; /* the latest deploys that were told of, by their times in milliseconds */
} alarms;

void alarms_tend(alarms *of, const serve_config *config);
void alarms_free(alarms *of);

#endif
