#include "arena.h"

#include <pthread.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
/* A child inherits what ASan has poisoned, so nothing else may be mapped there. */
#define FORK_ADVICE MADV_DOFORK
#else
#define FORK_ADVICE MADV_DONTFORK
#define ASAN_POISON_MEMORY_REGION(start, size) ((void) 0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void) 0)
#endif

/* Sizes include the header. They go up in steps as far as FINE_MAX, then double. Larger blocks are mapped alone. */
#define STEP 16
#define FINE_MAX 256
#define POOLED_MAX (32 << 10)
#define CLASSES (FINE_MAX / STEP + 7)
#define SLAB_SIZE (256 << 10)

typedef union header {
	size_t size; /* of a block in use */
	union header *next; /* of a free block, or a slab */
} header;

static pthread_mutex_t owned = PTHREAD_MUTEX_INITIALIZER;

static struct {
	header *slabs;
	size_t unused; /* bytes at the end of the newest slab */
	header *free[CLASSES];
} arena;

static header *map(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED) {
		return NULL;
	}
	madvise(memory, size, FORK_ADVICE);
	return memory;
}

/* Rounds `size` up to that of its class. */
static header **free_list(size_t *size)
{
	size_t index = 0, rounded = STEP;

	for (; rounded < *size; index++) {
		rounded += rounded < FINE_MAX ? STEP : rounded;
	}
	*size = rounded;
	return &arena.free[index];
}

static header *carve(size_t size)
{
	if (arena.unused < size) {
		header *slab = map(SLAB_SIZE);
		if (!slab) {
			return NULL;
		}
		slab->next = arena.slabs;
		arena.slabs = slab;
		arena.unused = SLAB_SIZE - sizeof(*slab);
	}
	header *block = (header *) ((char *) arena.slabs + SLAB_SIZE - arena.unused);
	arena.unused -= size;
	return block;
}

void *sonde_arena_allocate(size_t size)
{
	size_t whole = sizeof(header) + size;
	header **list = whole <= POOLED_MAX ? free_list(&whole) : NULL, *block;

	if (list && *list) {
		block = *list;
		*list = block->next;
		ASAN_UNPOISON_MEMORY_REGION(block + 1, size);
		memset(block + 1, 0, size);
	} else if (!(block = list ? carve(whole) : map(whole))) {
		return NULL;
	}
	if (list) {
		ASAN_POISON_MEMORY_REGION((char *) (block + 1) + size, whole - sizeof(header) - size);
	}
	block->size = whole;
	return block + 1;
}

void sonde_arena_free(void *block)
{
	if (!block) {
		return;
	}
	header *freed = (header *) block - 1;
	size_t whole = freed->size;

	if (whole > POOLED_MAX) {
		munmap(freed, whole);
		return;
	}
	header **list = free_list(&whole);
	ASAN_POISON_MEMORY_REGION(block, whole - sizeof(header));
	freed->next = *list;
	*list = freed;
}

void sonde_arena_open(void)
{
	pthread_mutex_lock(&owned);
}

void sonde_arena_close(void)
{
	for (header *slab = arena.slabs, *next; slab; slab = next) {
		next = slab->next;
		ASAN_UNPOISON_MEMORY_REGION(slab, SLAB_SIZE);
		munmap(slab, SLAB_SIZE);
	}
	memset(&arena, 0, sizeof(arena));
	pthread_mutex_unlock(&owned);
}

void sonde_arena_forget(void)
{
	memset(&arena, 0, sizeof(arena));
	pthread_mutex_init(&owned, NULL);
}
