/* Turns the totals of a thread's sites into samples of operations. Writer thread only. */
#ifndef SONDE_RUNS_H
#define SONDE_RUNS_H

#include "stream.h"

void sonde_runs_define(sonde_stream *stream, uint32_t slot, const sonde_shape_message *shape, sonde_node *stack);
/* Writes what the site's totals have grown by. */
void sonde_runs_add(sonde_stream *stream, uint32_t slot, const sonde_run *run);
/* After the rings are drained: the same for the runs that are still open, since their thread may sleep for long. */
void sonde_runs_settle(sonde_stream *stream);
void sonde_runs_free(sonde_stream *stream);

#endif
