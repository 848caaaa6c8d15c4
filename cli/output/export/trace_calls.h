/* Operations and I/O in a trace: runs of calls as activities, and bytes as running totals of their process. */
#ifndef SONDE_EXPORT_TRACE_CALLS_H
#define SONDE_EXPORT_TRACE_CALLS_H

#include "output/export/trace_writer.h"
#include "store/visitor.h"

typedef struct {
	int64_t time, bytes;
	bool written, socket;
} trace_transfer;

/* Of one process. Zero it. */
typedef ARRAY(trace_transfer) trace_transfers;

/* Without `details`, nothing is written of the operation but its kind. */
void trace_calls_write_run(trace_writer *out, profile *p, const profile_sample *run, bool details);
void trace_calls_add_transfer(trace_transfers *to, const profile *p, const profile_sample *sample);
/* Frees the transfers. */
void trace_calls_write_totals(trace_writer *out, trace_transfers *transfers, uint64_t thread);

#endif
