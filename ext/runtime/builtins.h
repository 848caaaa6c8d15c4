/* The few rare built-ins that Sonde must stand around, to stay unnoticed or to learn of an event. */
#ifndef SONDE_BUILTINS_H
#define SONDE_BUILTINS_H

/* When every extension has started, and before other PHP threads exist. */
void sonde_builtins_wrap(void);
void sonde_builtins_unwrap(void);
/* When one of PHP's requests has ended. */
void sonde_builtins_end_request(void);

#endif
