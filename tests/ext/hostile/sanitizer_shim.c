/* Preloaded before a sanitizer, to keep PHP from what the sanitizer cannot follow. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* A sanitizer cannot see into a library that PHP has opened with RTLD_DEEPBIND. */
void *dlopen(const char *path, int flags)
{
	void *(*next)(const char *, int) = dlsym(RTLD_NEXT, "dlopen");
	return next(path, flags & ~RTLD_DEEPBIND);
}

typedef struct {
	void *(*run)(void *);
	void *argument;
	atomic_bool begun;
} thread_start;

static void *begin(void *argument)
{
	thread_start *start = argument;
	void *(*run)(void *) = start->run;

	argument = start->argument;
	atomic_store(&start->begun, true);
	return run(argument);
}

/* ASan allocates while it starts a thread and, unlike libc, does not hold its allocator's locks across a fork. A child
 * forked at that moment would wait for one for ever, so this returns only once the thread has begun. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
	__typeof__(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
	thread_start start = {.run = run, .argument = argument};
	int error = next(thread, attributes, begin, &start);

	while (!error && !atomic_load(&start.begun)) {
		sched_yield();
	}
	return error;
}
