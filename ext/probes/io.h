/* Bytes read and written, by stack. PHP thread; errno is kept. */
#ifndef SONDE_IO_H
#define SONDE_IO_H

#include "thread.h"

extern const sonde_state_layout sonde_io_layout;

/* One call, from the running stack. `direction` is SONDE_SAMPLE_IO_READ or SONDE_SAMPLE_IO_WRITE. */
void sonde_io_add(sonde_sample_kind direction, sonde_io_kind kind, uint64_t bytes, int64_t duration);
void sonde_io_begin_request(sonde_thread *thread);
/* Sends what is counted but not sampled. Call it before the request or the labels change. */
void sonde_io_settle(sonde_thread *thread);

#endif
