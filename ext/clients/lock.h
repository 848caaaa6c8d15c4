/* Locks, as the clients of streams meet them. PHP thread; errno is kept. */
#ifndef SONDE_LOCK_H
#define SONDE_LOCK_H

#include "probes/operations.h"

/* Calls the stream's next set_option() to take a lock. `path` is NULL unless the stream is a file. */
int sonde_lock_take(php_stream *stream, const char *path, int mode, void *parameter);
/* Whether what streams do now belongs to another client's call. A session's handler is not such a client. */
bool sonde_traffic_is_claimed(void);

#endif
