#include "thread.h"
#include "settings/settings.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

SONDE_THREAD_LOCAL sonde_thread *sonde_current;

/* In words. The writer is woken at a quarter. */
static const uint32_t ring_sizes[SONDE_SOURCES] = {
	[SONDE_FROM_THREAD] = 32768,
	[SONDE_FROM_SIGNAL] = 16384,
	[SONDE_FROM_SAMPLER] = 16384,
};

/* Lost frees would pass for leaks, so there is always room to free every tracked block, and to say so at the end. */
#define HEAP_RESERVE (SONDE_HEAP_SLOTS + 256)

static void *carve(char **memory, size_t size)
{
	void *part = *memory;
	*memory += ZEND_MM_ALIGNED_SIZE_EX(size, 64);
	return part;
}

/* A mapping holds the structure, then the private states, then the channels' arrays. This is where those begin. */
static size_t end_of_states(const sonde_state_layout *const *states)
{
	size_t size = sizeof(sonde_thread);

	for (; *states; states++) {
		size += ZEND_MM_ALIGNED_SIZE_EX((*states)->size, 64);
	}
	return size;
}

static void place_states(sonde_thread *thread, const sonde_state_layout *const *states)
{
	for (char *memory = (char *) (thread + 1); *states; states++) {
		void *state = carve(&memory, (*states)->size);
		memcpy((char *) thread + (*states)->member, &state, sizeof(state));
	}
}

static void wipe(sonde_thread *thread, const sonde_state_layout *const *states)
{
	memset(&thread->owner, 0, sizeof(*thread) - offsetof(sonde_thread, owner));
	for (char *memory = (char *) (thread + 1); *states; states++) {
		char *state = carve(&memory, (*states)->size);
		memset(state + (*states)->kept, 0, (*states)->size - (*states)->kept);
	}
}

/* Returns the end of their arrays, which begin at `memory`. */
static char *lay_out_channels(sonde_thread *thread, sonde_writer *writer, char *memory)
{
	uint32_t depth = sonde_settings.max_depth;
	pid_t pid = getpid();

	for (int source = 0; source < SONDE_SOURCES; source++) {
		sonde_channel *channel = &thread->channels[source];
		sonde_ring *ring = &thread->feed.rings[source];

		channel->writer = writer;
		channel->feed = &thread->feed;
		channel->ring = ring;
		channel->room = ring_sizes[source] - (source == SONDE_FROM_THREAD ? HEAP_RESERVE : 0);
		channel->walker.peeker.vm = &thread->vm;
		channel->walker.peeker.pid = pid;
		channel->walker.max_depth = depth;
		channel->walker.links = carve(&memory, (depth + SONDE_NOTE_DEPTH) * sizeof(sonde_link));
		channel->names.frames = carve(&memory, sonde_names_capacity(depth) * sizeof(sonde_frame));
		channel->stack = carve(&memory, sonde_names_capacity(depth) * sizeof(sonde_sent_frame));
		ring->words = carve(&memory, ring_sizes[source] * sizeof(uint64_t));
		ring->size = ring_sizes[source];
	}
	return memory;
}

static size_t mapping_size(const sonde_state_layout *const *states)
{
	size_t per_frame = sizeof(sonde_link) + sizeof(sonde_frame) + sizeof(sonde_sent_frame);
	size_t size = end_of_states(states);

	for (int source = 0; source < SONDE_SOURCES; source++) {
		size +=
			sonde_names_capacity(sonde_settings.max_depth) * per_frame + ring_sizes[source] * sizeof(uint64_t) + 256;
	}
	return size;
}

static sonde_thread *claim(sonde_writer *writer, const sonde_state_layout *const *states)
{
	SONDE_EACH_THREAD (thread, writer) {
		int unused = SONDE_FEED_UNUSED;
		if (atomic_compare_exchange_strong(&thread->feed.state, &unused, SONDE_FEED_CLAIMED)) {
			wipe(thread, states);
			sonde_feed_reset(&thread->feed);
			return thread;
		}
	}

	size_t size = mapping_size(states);
	sonde_thread *thread = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (thread == MAP_FAILED) {
		return NULL;
	}
	thread->mapped = size;
	place_states(thread, states);
	SONDE_STORE(thread->feed.state, SONDE_FEED_CLAIMED);
	sonde_writer_add_feed(writer, &thread->feed);
	return thread;
}

sonde_thread *sonde_thread_attach(sonde_writer *writer, const sonde_state_layout *const *states)
{
	sonde_thread *thread = claim(writer, states);

	if (thread) {
		char *end = lay_out_channels(thread, writer, (char *) thread + end_of_states(states));
		ZEND_ASSERT(end <= (char *) thread + thread->mapped);
		(void) end;
		thread->owner = pthread_self();
		thread->feed.tid = (pid_t) syscall(SYS_gettid);
		pthread_getcpuclockid(thread->owner, &thread->feed.cpu_clock);
		sonde_random_seed(&thread->random);
		atomic_store(&thread->feed.state, SONDE_FEED_LIVE);
	}
	return sonde_current = thread;
}

void sonde_thread_await_sampler(sonde_thread *thread, int64_t deadline)
{
	/* The sampler sets this before it looks for a request, and the request has ended before this looks. */
	while (atomic_load(&thread->visited) && sonde_pause_before(deadline)) {
	}
}

void sonde_thread_detach(sonde_thread *thread)
{
	if (sonde_current == thread) {
		sonde_current = NULL;
	}
	atomic_store(&thread->feed.state, SONDE_FEED_ENDED);
}

void sonde_thread_unmap_all(sonde_feed *feeds)
{
	while (feeds) {
		sonde_thread *thread = (sonde_thread *) feeds;
		feeds = feeds->next;
		munmap(thread, thread->mapped);
	}
}

bool sonde_thread_put_place(sonde_thread *thread)
{
	sonde_channel *channel = sonde_own_channel(thread);

	sonde_walk(&channel->walker, true);
	sonde_names_resolve(&channel->names, &channel->walker, NULL);
	return sonde_channel_put_stack(channel) && sonde_channel_put_labels(channel, SONDE_LOAD(thread->labels));
}
