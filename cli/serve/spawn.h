/* Starts this command again, as a child that cannot outlive the server. */
#ifndef SONDE_SERVE_SPAWN_H
#define SONDE_SERVE_SPAWN_H

#include <sys/types.h>

#include "util/memory.h"

/* It owns its words. */
typedef ARRAY(char *) word_list;

/* The words start with the verb. The child has the two descriptors as its standard output and error, and no other of
 * the server's. It leads a process group, so a terminal's signals reach only the server. Returns -1 and sets errno if
 * it fails. Only for the main thread, with whose end the child dies. */
pid_t spawn_self(const word_list *words, int output, int errors);
/* Kills the child, and waits for it. */
void spawn_kill(pid_t child);
void spawn_free_words(word_list *words);

#endif
