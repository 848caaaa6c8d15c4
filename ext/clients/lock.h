/* Locks, as the clients of streams meet them. PHP thread; errno is kept. */
#ifndef SONDE_LOCK_H
#define SONDE_LOCK_H

#include "probes/operations.h"

/* Calls the stream's next set_option() to take a lock. `path` is NULL unless the stream is a file. */
int sonde_lock_take(php_stream *stream, const char *path, int mode, void *parameter);
/* While a call is entered. */
bool sonde_session_is_innermost(void);

/* Whether what streams do now belongs to another client's call. A session's handler is not such a client. */
static inline bool sonde_traffic_is_claimed(void)
{
	return sonde_call_is_entered() && !sonde_session_is_innermost();
}

#endif
