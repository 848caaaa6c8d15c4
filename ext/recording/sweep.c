/* Listing the directory for every chunk, or every short run, would cost too much. So writers share a tally: a file
 * whose size is the directory's size in units. Each appends to it what it adds, which the kernel makes atomic. Whoever
 * finds it over the limit, or a sweep overdue, lists the directory, deletes, and sets the tally right. */
#include "sweep.h"
#include "sort.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TALLY ".tally"
#define STAMP ".swept"
#define UNIT 4096
/* Each file counts as at least this fraction of max_size, so that a sweep is short enough for a process's exit. */
#define FILES_MAX 4096

typedef struct {
	int64_t modified;
	uint64_t units;
	char name[96];
} found_file;

static uint64_t units_of(const sonde_spool *spool, uint64_t size)
{
	return (SONDE_MAX(size, spool->options.max_size / FILES_MAX) + UNIT - 1) / UNIT;
}

static int64_t modified(const struct stat *status)
{
	return SONDE_MIN(SONDE_MAX(status->st_mtim.tv_sec, 0), INT64_MAX / SONDE_SECOND - 1) * SONDE_SECOND +
		status->st_mtim.tv_nsec;
}

static int open_note(const sonde_spool *spool, const char *name, struct stat *status)
{
	int fd = openat(spool->directory, name, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK, 0600);

	if (fd >= 0 && (fstat(fd, status) != 0 || !S_ISREG(status->st_mode) || status->st_nlink != 1)) {
		close(fd);
		return -1;
	}
	return fd;
}

static int oldest_first(const void *a, const void *b)
{
	int64_t first = ((const found_file *) a)->modified, second = ((const found_file *) b)->modified;
	return (first > second) - (first < second);
}

/* The kernel's linux_dirent64. */
typedef struct {
	uint64_t inode;
	int64_t offset;
	uint16_t size;
	uint8_t type;
	char name[];
} directory_entry;

static void add_if_recording(const sonde_spool *spool, const char *name, sonde_buffer *files)
{
	size_t length = strlen(name), suffix = strlen(SONDE_FILE_SUFFIX);
	struct stat status;
	found_file file;

	if (length > suffix && length < sizeof(file.name) && strcmp(name + length - suffix, SONDE_FILE_SUFFIX) == 0 &&
		strcmp(name, spool->name) != 0 && fstatat(spool->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		S_ISREG(status.st_mode)) {
		file = (found_file){modified(&status), units_of(spool, status.st_size), ""};
		memcpy(file.name, name, length);
		sonde_buffer_add(files, &file, sizeof(file));
	}
}

/* Every recording but our own, as found_file. */
static void list(const sonde_spool *spool, sonde_buffer *files)
{
	int fd = openat(spool->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(directory_entry) char entries[16 << 10];

	if (fd < 0) {
		return;
	}
	for (long length; (length = syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0;) {
		for (const char *at = entries; at < entries + length; at += ((const directory_entry *) at)->size) {
			add_if_recording(spool, ((const directory_entry *) at)->name, files);
		}
	}
	close(fd);
}

/* Returns the units that are left, our own file's included. */
static uint64_t sweep(const sonde_spool *spool, uint64_t own_units, int64_t now)
{
	sonde_buffer listing = {0};
	uint64_t total = own_units, limit = spool->options.max_size / UNIT;

	list(spool, &listing);
	found_file *files = (found_file *) listing.bytes;
	size_t count = listing.length / sizeof(*files);
	for (size_t i = 0; i < count; i++) {
		total += files[i].units;
	}
	sonde_sort(files, count, sizeof(*files), oldest_first);

	/* Going a tenth below the limit puts off the next sweep. */
	uint64_t target = limit && total > limit - limit / 20 ? limit - limit / 10 : UINT64_MAX;
	for (size_t i = 0; i < count; i++) {
		bool expired = spool->options.max_age && now - files[i].modified > spool->options.max_age;
		if (!expired && total <= target) {
			break;
		}
		unlinkat(spool->directory, files[i].name, 0);
		total -= files[i].units;
	}
	sonde_buffer_free(&listing);
	return total;
}

static bool add_to_tally(int tally, uint64_t units)
{
	static const char zeros[1024];

	for (size_t part; units > 0; units -= part) {
		part = SONDE_MIN(units, sizeof(zeros));
		if (write(tally, zeros, part) != (ssize_t) part) {
			return false;
		}
	}
	return true;
}

void sonde_sweep_make_room(const sonde_spool *spool, size_t length)
{
	const sonde_spool_options *options = &spool->options;
	if (!options->max_size && !options->max_age) {
		return;
	}
	uint64_t units = units_of(spool, spool->size + length);
	uint64_t added = units - (spool->size ? units_of(spool, spool->size) : 0);
	int64_t now = sonde_clock(CLOCK_REALTIME), gap = 60 * SONDE_SECOND;
	struct stat tally_status, stamp_status;

	if (options->max_age) {
		gap = SONDE_MIN(gap, options->max_age / 10);
	}
	bool due = fstatat(spool->directory, STAMP, &stamp_status, AT_SYMLINK_NOFOLLOW) != 0 ||
		llabs(now - modified(&stamp_status)) > gap;
	if (!due && !added) {
		return;
	}

	/* Without a tally, as on a full disk, every growth sweeps. */
	int tally = open_note(spool, TALLY, &tally_status);
	if (options->max_size) {
		due |= tally < 0 || !add_to_tally(tally, added) ||
			(uint64_t) tally_status.st_size + added > options->max_size / UNIT;
	}
	if (due) {
		int stamp = open_note(spool, STAMP, &stamp_status);
		if (stamp < 0 || flock(stamp, LOCK_EX | LOCK_NB) == 0) {
			off_t before = tally < 0 ? 0 : lseek(tally, 0, SEEK_END);
			off_t left = (off_t) sweep(spool, units, now);
			/* What others added meanwhile may not have been listed. */
			if (tally >= 0 && ftruncate(tally, left + SONDE_MAX(lseek(tally, 0, SEEK_END) - before, 0)) == 0 &&
				stamp >= 0) {
				futimens(stamp, NULL);
			}
		}
		if (stamp >= 0) {
			close(stamp);
		}
	}
	if (tally >= 0) {
		close(tally);
	}
}
