/* Reads of memory that may be freed or unmapped. They fail rather than fault, and are async-signal-safe, but may change
 * errno. */
#ifndef SONDE_PEEK_H
#define SONDE_PEEK_H

#include "vm.h"

#include <sys/uio.h>

#define SONDE_PEEK_BATCH 48

/* Belongs to one context: a thread, or its signal handler. */
typedef struct {
	sonde_vm *vm;
	pid_t pid;
	bool use_pipe; /* process_vm_readv() is forbidden */
	/* Roughly the nanoseconds spent since the last walk began. It is counted, since the wall clock would include
	 * any time for which the thread was held up, and the CPU clock takes a system call. */
	int64_t effort;
	int count;
	size_t bytes;
	struct iovec to[SONDE_PEEK_BATCH];
	struct iovec from[SONDE_PEEK_BATCH];
} sonde_peeker;

/* Memory that cannot be unmapped needs no system call, though its content still needs checking. */
static inline bool sonde_peek_is_free(const sonde_peeker *peeker, const void *from, size_t size)
{
	uintptr_t chunk = SONDE_LOAD(peeker->vm->first_chunk);
	return chunk && (uintptr_t) from - chunk <= ZEND_MM_CHUNK_SIZE - size;
}

/* Queues a read of at most 16 KiB, with those queued before it. One system call then serves them all. */
void sonde_peek_later(sonde_peeker *peeker, void *to, const void *from, size_t size);
/* False if any queued read failed. */
bool sonde_peek_now(sonde_peeker *peeker);

static inline bool sonde_peek(sonde_peeker *peeker, void *to, const void *from, size_t size)
{
	sonde_peek_later(peeker, to, from, size);
	return sonde_peek_now(peeker);
}

#endif
