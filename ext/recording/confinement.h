/* Life inside a copy of the process, which must leave no trace outside. It has one thread, and any lock may have been
 * held by another when it was made, so it calls nothing that takes one. */
#ifndef SONDE_CONFINEMENT_H
#define SONDE_CONFINEMENT_H

#include "retention.h"

#include <sys/types.h>

/* First of all, with every signal blocked. */
void sonde_confinement_enter(sonde_retention *result, pid_t parent, int64_t time_limit);
/* Whether the program has a seccomp filter. That of a hardened service kills for setpriority() and mincore(). */
bool sonde_confinement_is_strict(void);
/* From here on, the kernel refuses all but clocks and private memory: no file, no signal to others. */
void sonde_confinement_seal(void);
_Noreturn void sonde_confinement_leave(sonde_copy_outcome outcome);

/* Zeroed, and never NULL. Its pages cost nothing until they are touched. */
void *sonde_confined_memory(size_t size);
/* False if a fault cut it short. The program may have been copied with a value half built, so a few are expected. */
bool sonde_confined_try(void (*step)(void *argument), void *argument);

#endif
