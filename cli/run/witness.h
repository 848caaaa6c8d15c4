/* Tells a signal to the whole process group from one to this process alone, which siginfo does not. Two idle children
 * keep their signals pending: the one inside the group gets every signal to it, and the one outside gets those that
 * are sent to each process called sonde, as by pkill. Any doubt counts as a signal to this process alone. */
#ifndef SONDE_RUN_WITNESS_H
#define SONDE_RUN_WITNESS_H

#include <signal.h>
#include <stdbool.h>

typedef struct {
	pid_t pid; /* 0 if it could not be started */
	int socket;
} witness;

typedef struct {
	witness inside, outside;
} witnesses;

/* The signals in question must be blocked. waitpid(-1) does not see these children. */
witnesses witnesses_start(void);
/* Ask once for each signal that this process takes. */
bool witnesses_saw_group(const witnesses *both, const siginfo_t *signal);
void witnesses_end(const witnesses *both);

#endif
