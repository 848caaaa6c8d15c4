/* The child that answers /metrics. Unlike the others it stays, since its counters follow the recordings from one scrape
 * to the next. Its standard output is a socket: each byte that comes asks for the text, which goes back with a NUL
 * after it. The text is empty if an input cannot be read. docs/metrics.md says what it holds. */
#ifndef SONDE_SERVE_METRICS_H
#define SONDE_SERVE_METRICS_H

#include <stddef.h>

/* Answers until the server hangs up. */
void metrics_answer(char *const *inputs, size_t count);

#endif
