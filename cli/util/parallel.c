#include "util/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include "util/memory.h"

/* The address space that a thread needs, with its stack and its arena of malloc. */
#define ROOM_OF_A_THREAD (256 << 20)

typedef struct {
	void (*work)(void *context, size_t index);
	void *context;
	size_t count;
	_Atomic size_t next;
} loop;

static size_t chosen_threads;

size_t parallel_threads(void)
{
	cpu_set_t cpus;
	size_t usable = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? (size_t) CPU_COUNT(&cpus) : 1;
	struct rlimit room = {RLIM_INFINITY, RLIM_INFINITY};
	getrlimit(RLIMIT_AS, &room);
	size_t most = MIN(MAX(room.rlim_cur / ROOM_OF_A_THREAD, 1), PARALLEL_THREADS_MAX);
	return MIN(chosen_threads ? chosen_threads : usable, most);
}

void parallel_set_threads(size_t threads)
{
	chosen_threads = threads;
}

static void *run(void *argument)
{
	loop *job = argument;
	for (size_t index; (index = job->next++) < job->count;) {
		job->work(job->context, index);
	}
	return NULL;
}

void parallel_for(size_t count, void (*work)(void *context, size_t index), void *context)
{
	loop job = {work, context, count, 0};
	pthread_t helpers[PARALLEL_THREADS_MAX];
	size_t started = 0, wanted = MIN(count, parallel_threads());
	/* If a thread is refused, the others do its part. */
	while (started + 1 < wanted && pthread_create(&helpers[started], NULL, run, &job) == 0) {
		started++;
	}
	run(&job);
	while (started) {
		pthread_join(helpers[--started], NULL);
	}
}
