#include "base.h"

#include <dlfcn.h>

#ifdef __GLIBC__
#include <gnu/lib-names.h>
#else
#define LIBC_SO "libc.so"
#endif

/* A preloaded libfaketime would shift or freeze most clocks but not all, and takes a lock in the signal handler. Only
 * RTLD_DEEPBIND keeps it out by itself, which neither `sonde run`, nor musl, nor every PHP uses. */
__attribute__((constructor)) static void find_true_clock(void)
{
	void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
	void *found = libc ? dlsym(libc, "clock_gettime") : NULL;

	if (found) {
		sonde_read_clock = found;
	}
	if (libc) {
		dlclose(libc);
	}
}
