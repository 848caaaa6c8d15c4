#include "peek.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL_EFFORT 1500
#define PART_EFFORT 150

void sonde_peek_later(sonde_peeker *peeker, void *to, const void *from, size_t size)
{
	if (sonde_peek_is_free(peeker, from, size)) {
		/* From the sampler this races with the PHP thread on purpose; callers throw away what may be torn. */
		memcpy(to, from, size);
		return;
	}
	ZEND_ASSERT(peeker->count < SONDE_PEEK_BATCH);
	peeker->to[peeker->count] = (struct iovec){to, size};
	peeker->from[peeker->count++] = (struct iovec){(void *) from, size};
	peeker->bytes += size;
}

/* A new pipe each time, because the application could close a kept one and reuse its number. */
static long copy_through_pipe(const sonde_peeker *peeker)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
		return -1;
	}
	long copied = syscall(SYS_writev, ends[1], peeker->from, peeker->count);
	if (copied > 0) {
		copied = syscall(SYS_readv, ends[0], peeker->to, peeker->count);
	}
	close(ends[0]);
	close(ends[1]);
	return copied;
}

bool sonde_peek_now(sonde_peeker *peeker)
{
	long copied = 0, wanted = (long) peeker->bytes, count = peeker->count;

	if (count == 0) {
		return true;
	}
	if (!peeker->use_pipe) {
		copied = syscall(SYS_process_vm_readv, peeker->pid, peeker->to, count, peeker->from, count, 0L);
		peeker->use_pipe = copied < 0 && errno != EFAULT && errno != ENOMEM;
	}
	if (peeker->use_pipe) {
		copied = copy_through_pipe(peeker);
	}
	peeker->effort += (peeker->use_pipe ? 4 : 1) * CALL_EFFORT + count * PART_EFFORT;
	peeker->count = 0;
	peeker->bytes = 0;
	return copied == wanted;
}
