/* Takes scrapes to the child of serve/metrics.h, one at a time, and never waits for it. Only the main thread calls
 * these. */
#ifndef SONDE_SERVE_METRICS_SCRAPES_H
#define SONDE_SERVE_METRICS_SCRAPES_H

#include "serve/jobs.h"

/* As jobs_ask, with the words that start the child. Scrapes share a job only until its read begins, so each sees all
 * that was written before it came. */
job *metrics_scrapes_ask(word_list words);
/* Returns a descriptor that is readable when it needs another call, or -1. */
int metrics_scrapes_tend(void);
/* Kills the child. Call it after jobs_stop. */
void metrics_scrapes_stop(void);

#endif
