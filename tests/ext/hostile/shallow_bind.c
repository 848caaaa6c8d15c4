/* Preloaded before a sanitizer, which cannot see into a library that PHP has opened with RTLD_DEEPBIND. */
#include <dlfcn.h>

void *dlopen(const char *path, int flags)
{
	void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
	return next(path, flags & ~RTLD_DEEPBIND);
}
