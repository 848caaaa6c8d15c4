/* Writes the counters in Prometheus's text format. */
#ifndef SONDE_SERVE_METRICS_TEXT_H
#define SONDE_SERVE_METRICS_TEXT_H

#include "serve/metrics_follow.h"
#include "util/buffer.h"

void metrics_write_text(buffer *to, const metrics_counter *counter, const metrics_state *state);

#endif
