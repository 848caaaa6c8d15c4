/* CPU samples through the VM's interrupt, for rates that the signal cannot reach. engine/note.h has the method. */
#ifndef SONDE_FINE_H
#define SONDE_FINE_H

#include "thread.h"

extern const sonde_state_layout sonde_fine_layout;

typedef enum {
	SONDE_FINE_DONE,
	/* No safepoint has come for a while, or none can: the stack is steady enough to be read from outside. */
	SONDE_FINE_UNANSWERED,
} sonde_fine_result;

/* Sampler thread. `cpu` is the thread's total inside requests. */
sonde_fine_result sonde_fine_tick(sonde_thread *thread, sonde_stamp stamp, int64_t cpu);
/* The same. The provisional weight of a CPU sample that is taken now. */
int64_t sonde_fine_weigh(sonde_thread *thread, int64_t cpu);
/* The same, while the signal takes the CPU samples: no later weight is to reach back before `cpu`. */
void sonde_fine_skip(sonde_thread *thread, int64_t cpu);
/* Any thread. How many notes have been answered; it may wrap. */
uint32_t sonde_fine_answered(sonde_thread *thread);
/* PHP thread: the interrupt handler, also called when a request ends. Does nothing unless a note is waiting. */
void sonde_fine_answer(void);

#endif
