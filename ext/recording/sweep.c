/* Listing the directory for every chunk, or every short run, would cost too much. So writers share a usage file,
 * whose size tells how full the directory is. Each appends to it what it adds, which the kernel makes atomic. Whoever
 * finds it over the limit, or a sweep overdue, lists the directory, makes room, and corrects the usage file. */
#include "sweep.h"
#include "evict.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define USAGE_FILE ".tally" /* writers of every release share it, so its name stays */
#define STAMP_FILE ".swept"
#define USAGE_UNITS_MAX 65536
/* Then the sweep finishes what it has begun, well within the time that an exit waits. */
#define SWEEP_TIME (40 * SONDE_MS)
/* Files that still grow hold about this part of max_size at most. */
#define GROWING_PART 3
/* A file under this part of it would be mostly definitions, and is too small to matter. */
#define SMALL_PART 1024

static uint64_t unit_of(const sonde_spool *spool)
{
	return SONDE_MAX(spool->options.max_size / USAGE_UNITS_MAX, SONDE_BLOCK);
}

static uint64_t usage_limit(const sonde_spool *spool)
{
	return spool->options.max_size ? spool->options.max_size / unit_of(spool) : SONDE_FILES_MAX;
}

/* By size or by number, whichever limit is nearer. */
static uint64_t units_of(const sonde_spool *spool, uint64_t files, uint64_t bytes)
{
	uint64_t by_size = spool->options.max_size ? (bytes + unit_of(spool) - 1) / unit_of(spool) : 0;
	return SONDE_MAX(by_size, (files * usage_limit(spool) + SONDE_FILES_MAX - 1) / SONDE_FILES_MAX);
}

static int open_control_file(const sonde_spool *spool, const char *name, struct stat *status)
{
	int fd = openat(spool->directory, name, O_WRONLY | O_CREAT | O_APPEND | SONDE_OPEN_FLAGS, 0600);

	if (fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode) && status->st_nlink == 1 &&
		status->st_uid == spool->user) {
		return fd;
	}
	if (fd >= 0) {
		close(fd);
	}
	/* Made while the process was root for a moment. */
	if (sonde_spool_is_foreign(spool, name)) {
		unlinkat(spool->directory, name, 0);
	}
	return -1;
}

static bool add_usage(int usage, uint64_t units)
{
	static const char zeros[1024];

	for (size_t part; units > 0; units -= part) {
		part = SONDE_MIN(units, sizeof(zeros));
		if (write(usage, zeros, part) != (ssize_t) part) {
			return false;
		}
	}
	return true;
}

/* Either descriptor may be -1. */
static void sweep(const sonde_spool *spool, uint64_t own_size, int usage, int stamp)
{
	int64_t deadline = sonde_now() + SWEEP_TIME;
	off_t before = usage < 0 ? 0 : lseek(usage, 0, SEEK_END);
	sonde_inventory inventory;

	if (stamp >= 0) {
		unlinkat(spool->directory, SONDE_DRAFT, 0); /* of a sweep that was killed */
	}
	bool whole = sonde_inventory_take(&inventory, spool, own_size);
	bool finished = sonde_evict(spool, &inventory, stamp >= 0, deadline) && whole;
	off_t left = (off_t) units_of(spool, inventory.kept, inventory.bytes);
	sonde_inventory_free(&inventory);

	/* What others added meanwhile may not have been listed. */
	if (whole && usage >= 0 && ftruncate(usage, left + SONDE_MAX(lseek(usage, 0, SEEK_END) - before, 0)) == 0 &&
		finished && stamp >= 0) {
		futimens(stamp, NULL);
	}
}

/* A sweep shrinks the usage file, and hides what was added since the last look. */
static void note_usage(sonde_spool *spool, uint64_t usage)
{
	spool->gained += spool->usage && usage > spool->usage ? usage - spool->usage : 0;
	spool->usage = usage;
}

bool sonde_sweep_is_crowded(const sonde_spool *spool)
{
	return spool->options.max_size && spool->size >= spool->options.max_size / SMALL_PART &&
		spool->gained >= usage_limit(spool) / GROWING_PART;
}

void sonde_sweep_make_room(sonde_spool *spool, const sonde_buffer *chunk)
{
	const sonde_spool_options *options = &spool->options;
	if ((!options->max_size && !options->max_age) || spool->directory < 0 || sonde_spool_check_chunk(spool, chunk)) {
		return;
	}
	uint64_t grown = spool->size + chunk->length;
	uint64_t added = units_of(spool, 1, grown) - (spool->size ? units_of(spool, 1, spool->size) : 0);
	int64_t now = sonde_clock(CLOCK_REALTIME), gap = 60 * SONDE_SECOND;
	struct stat usage_status, stamp_status;

	if (options->max_age) {
		gap = SONDE_MIN(gap, options->max_age / 10);
	}
	bool due = fstatat(spool->directory, STAMP_FILE, &stamp_status, AT_SYMLINK_NOFOLLOW) != 0 ||
		llabs(now - sonde_modified(&stamp_status)) > gap;
	if (!due && !added) {
		return;
	}

	/* Without a usage file, as on a full disk, every growth sweeps. */
	int usage = open_control_file(spool, USAGE_FILE, &usage_status);
	due |= usage < 0 || !add_usage(usage, added) || (uint64_t) usage_status.st_size + added > usage_limit(spool);
	if (due) {
		int stamp = open_control_file(spool, STAMP_FILE, &stamp_status);
		if (stamp < 0 || flock(stamp, LOCK_EX | LOCK_NB) == 0) {
			sweep(spool, grown, usage, stamp);
		}
		if (stamp >= 0) {
			sonde_spool_release(stamp);
		}
	}
	if (usage >= 0) {
		note_usage(spool, (uint64_t) usage_status.st_size + added);
		close(usage);
	}
}
