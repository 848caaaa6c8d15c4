/* Samples say where time went and clocks say how much: this makes a thread's samples add up to its clocks. */
#ifndef SONDE_TIME_ACCOUNT_H
#define SONDE_TIME_ACCOUNT_H

#include "stream.h"

/* Sampler thread. The provisional weight of a CPU sample that it takes when the thread's total is `cpu`. The weights so
 * far reach up to `*weighed` on that clock. */
int64_t sonde_time_account_weigh(int64_t *weighed, int64_t cpu, int64_t period);

/* Before each round of additions. */
void sonde_time_account_open(sonde_stream *stream);
/* `kind` is the argument of SONDE_OP_TIME. */
void sonde_time_account_add(
	sonde_stream *stream, uint32_t kind, const sonde_time_message *message, const sonde_place *place);
/* Weights and writes the samples that were added since the last call. */
void sonde_time_account_settle(sonde_stream *stream, sonde_drain how);

#endif
