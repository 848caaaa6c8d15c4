/* Sonde's own threads: how they start, sleep, wake and stop without the application noticing. */
#ifndef SONDE_BACKGROUND_H
#define SONDE_BACKGROUND_H

#include "base.h"

#include <pthread.h>
#include <sys/types.h>

#define SONDE_FOREVER INT64_MAX

/* Wakes a sleeper. One that is sent before the wait is not lost. */
typedef struct {
	_Atomic int pending;
} sonde_wakeup;

/* Async-signal-safe; keeps errno. */
void sonde_wakeup_send(sonde_wakeup *wakeup);
/* Until one is sent (true) or the monotonic clock reaches the deadline. */
bool sonde_wakeup_wait(sonde_wakeup *wakeup, int64_t deadline);

/* For a rare wait that polls. False once the deadline has passed. Async-signal-safe. */
bool sonde_pause_before(int64_t deadline);

typedef struct {
	pthread_t id;
	const char *name;
	void (*run)(void *argument);
	void *argument;
	_Atomic bool running; /* written by whoever starts and stops it */
	sonde_wakeup wakeup;
	_Atomic bool stopping;
	/* Set while new work must wake it. It sets this, then looks for work; others make work, then look at this. */
	_Atomic bool parked;
} sonde_background;

/* Gives the caller an empty descriptor table of its own (Linux 5.9): the application's descriptor numbers stay as they
 * would be, it cannot close ours, and its children inherit none. Elsewhere the table stays shared. */
void sonde_descriptors_leave(void);

/* Logs a failure. */
bool sonde_background_start(sonde_background *thread, const char *name, void (*run)(void *), void *argument);
void sonde_background_ask_to_stop(sonde_background *thread);
/* False if it still runs at the deadline. */
bool sonde_background_join(sonde_background *thread, int64_t deadline);
/* In a forked child, before it starts any. */
void sonde_background_forget(void);
/* The CPU time that it has used. Any thread. */
int64_t sonde_background_cpu(sonde_background *thread);

static inline void sonde_background_unpark(sonde_background *thread)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (SONDE_LOAD(thread->parked)) {
		sonde_wakeup_send(&thread->wakeup);
	}
}

/* Opens /proc/self/task/TID/NAME. */
int sonde_task_open(pid_t tid, const char *name);
/* The start of such a file, in `text`; empty if it cannot be read. */
const char *sonde_task_read(pid_t tid, const char *name, char *text, size_t size);
/* The same, for any of the kernel's files. */
const char *sonde_file_start(const char *path, char *text, size_t size);

#endif
