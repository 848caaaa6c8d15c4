/* Whether the process still sees the files that it saw at its start. After chroot(), or in another mount namespace,
 * the spool's path may lead elsewhere. Only numbers are kept, and no descriptor, which would be a way out of a jail.
 * Writer thread only; a forked child goes on with what its parent knew. */
#ifndef SONDE_JAIL_H
#define SONDE_JAIL_H

#include "base.h"

#include <sys/stat.h>

/* Takes the present view as the one of the start, the first time only: for a server's worker, which may have been
 * jailed on purpose before its first request. */
void sonde_jail_accept(void);
/* The root directory, opened with O_PATH, or -1 with errno EXDEV if the process has been jailed since its start. */
int sonde_jail_open_home(void);
/* True once if a jail has put this directory in the place of the spool. */
bool sonde_jail_has_replaced(const struct stat *spool);

#endif
