/* Disposable copies of the process, as their parent sees them. A PHP thread makes one, and the writer ends it.
 *
 * A copy is a child with no exit signal, which wait() does not see, and for which no fork handler runs. */
#ifndef SONDE_COPY_H
#define SONDE_COPY_H

#include "retention.h"
#include "room.h"

#include <sys/resource.h>
#include <sys/types.h>

#define SONDE_COPIES_MAX 4
/* How often the writer looks at a copy that is at work. */
#define SONDE_COPY_WATCH (20 * SONDE_MS)

typedef struct {
	_Atomic int state; /* private; publishes the rest */
	_Atomic pid_t pid; /* 0 unless it is still to be reaped */
	_Atomic int64_t awaited_until; /* by an exit */
	_Atomic bool abandoned;
	bool unheard; /* writer thread: it had no memory to expect this one */

	/* Set by whoever claims it. */
	sonde_retention_cause cause;
	sonde_heap_message moment;

	int64_t pause, deadline;
	sonde_retention *result; /* or NULL */
	sonde_copy_outcome outcome;
	int detail; /* an errno or a signal */
	sonde_room_buffers buffers; /* for whoever starts it, and then for whoever tends it */
} sonde_copy;

/* PHP thread. NULL if too many are at work. */
sonde_copy *sonde_copy_claim(void);
/* Runs `work` in a copy, which needs up to `size` bytes. A failure is left in `outcome`, for the writer to tell. */
void sonde_copy_start(
	sonde_copy *copy, size_t size, void (*work)(sonde_retention *result, void *argument), void *argument);
/* The same, for one that cannot be made. */
void sonde_copy_refuse(sonde_copy *copy, sonde_copy_outcome why);
/* PHP thread, before the process ends or becomes another program. Waits a bounded time, and ends those that are left,
 * since the writer may be stuck on the disk. */
void sonde_copies_await(void);

uint32_t sonde_copy_number(const sonde_copy *copy);
sonde_copy *sonde_copy_at(uint32_t number);

/* Writer thread. Reaps those that have ended, and kills those that must, which are all if `last`. True if it has
 * reaped any. */
bool sonde_copies_tend(bool last);
bool sonde_copies_are_at_work(void);
static inline bool sonde_copy_has_ended(const sonde_copy *copy)
{
	return atomic_load(&copy->pid) == 0;
}
void sonde_copy_release(sonde_copy *copy);

/* Any thread. What getrusage() would say of the program's children if there had been no copies. */
struct rusage sonde_copies_left_out(void);
/* In a forked child, which has none of them. */
void sonde_copies_forget(void);

#endif
