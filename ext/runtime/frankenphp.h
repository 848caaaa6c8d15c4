/* Recognises the requests of a FrankenPHP worker. frankenphp_handle_request() waits for one, activates the SAPI, calls
 * the application back and returns. A request lasts from the activation to the next wait, since frameworks finish their
 * work after the return. PHP thread. */
#ifndef SONDE_FRANKENPHP_H
#define SONDE_FRANKENPHP_H

#include "engine/wrap.h"

extern const sonde_builtin sonde_frankenphp_builtins[];

/* Before other PHP threads exist, and after they have ended. Under another server, these do nothing. */
void sonde_frankenphp_install(void);
void sonde_frankenphp_remove(void);

#endif
