/* The state's directory: a lock, the state file, and a file for each request that waits. Agents that share it take
 * turns, and hold the lock for one turn at a time. */
#ifndef SONDE_SHIP_OUTBOX_H
#define SONDE_SHIP_OUTBOX_H

#include "ship/config.h"
#include "ship/state.h"

typedef struct {
	state state;
	char *path;
	int directory, lock;
	buffer problem; /* the first thing that went wrong; after that nothing is saved */
} outbox;

/* Waits for the lock and loads the state. Close it also if this fails; a stop while waiting leaves no problem. */
bool outbox_open(outbox *into, const agent_config *config);
bool outbox_save(outbox *of);
void outbox_close(outbox *of);

/* Adds a request to the latest batch. It counts once the state is saved. */
void outbox_add_request(outbox *to, const backend_request *request, const char *about, int64_t start);
bool outbox_read_request(outbox *from, const state_request *request, buffer *body);
void outbox_finish_request(outbox *in, state_request *request);

size_t outbox_waiting(const outbox *in);
/* Whether so much waits that the rest had better stay in the spool. */
bool outbox_is_full(const outbox *in);

#endif
