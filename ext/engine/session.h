/* The session extension, which may be absent, and whose symbols are therefore not used. */
#ifndef SONDE_SESSION_H
#define SONDE_SESSION_H

#include "compat.h"

typedef zend_result (*sonde_session_shutdown)(SHUTDOWN_FUNC_ARGS);
/* Called in place of the module's end of a request, which is `next`. */
typedef zend_result (*sonde_session_hook)(sonde_session_shutdown next, SHUTDOWN_FUNC_ARGS);

/* Before other PHP threads exist, and after they have ended. */
void sonde_session_hook_install(sonde_session_hook hook);
void sonde_session_hook_remove(void);
/* PHP thread, while the hook is installed. Always false if Sonde was built without that extension's header. */
bool sonde_session_is_active(void);

#endif
