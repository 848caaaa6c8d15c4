/* The few rare built-ins that Sonde must stand around, to stay unnoticed or to learn of an event. */
#ifndef SONDE_BUILTINS_H
#define SONDE_BUILTINS_H

#include <stdbool.h>

/* When every extension has started, and before other PHP threads exist. A second call can add the clients'. */
void sonde_builtins_wrap(bool with_clients);
/* Wraps as much as before in the extensions that have been loaded since, by a pool's settings or by dl(). */
void sonde_builtins_catch_up(void);
void sonde_builtins_unwrap(void);
/* When one of PHP's requests has ended. */
void sonde_builtins_end_request(void);

#endif
