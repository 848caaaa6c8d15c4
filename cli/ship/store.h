/* The state's directory: a lock, the state file, and a file for each request that waits. Agents that share it take
 * turns, and hold the lock for one turn at a time. */
#ifndef SONDE_SHIP_STORE_H
#define SONDE_SHIP_STORE_H

#include "ship/config.h"
#include "ship/state.h"

typedef struct {
	state state;
	char *path;
	int directory, lock;
	buffer problem; /* the first thing that went wrong; after that nothing is saved */
} store;

/* Waits for the lock and loads the state. Close it also if this fails; a stop while waiting leaves no problem. */
bool store_open(store *into, const agent_config *config);
bool store_save(store *of);
void store_close(store *of);

/* Adds a request to the latest batch. It counts once the state is saved. */
void store_add_request(store *to, const backend_request *request, const char *about, int64_t start);
bool store_read_request(store *from, const state_request *request, buffer *body);
void store_finish_request(store *in, state_request *request);

size_t store_waiting(const store *in);
/* Whether so much waits that the rest had better stay in the spool. */
bool store_is_full(const store *in);

#endif
