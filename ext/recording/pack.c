#include "pack.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define MEMBERS_LEAST 8
/* Taken whatever the time, so that packing keeps ahead of a flood that starves it. */
#define MEMBERS_SURE 64
#define MEMBERS_MAX 256
#define PACK_SIZE_MAX (2 << 20)

typedef struct {
	sonde_file_entry *files[MEMBERS_MAX];
	size_t count;
} members;

static bool suits(const sonde_file_entry *file, const sonde_packing *job)
{
	return !file->gone && !file->packed && file->flood == job->flood && file->size > 0 && file->size < job->below;
}

/* A pack is evicted whole, so its members are of about one age, and it is no larger than a segment. */
static bool choose(const sonde_spool_options *limits, sonde_inventory *inventory, sonde_packing *job, members *chosen)
{
	int64_t span = limits->max_age ? limits->max_age / 128 : INT64_MAX;
	uint64_t room = limits->max_size ? SONDE_MIN(limits->max_size / 16, PACK_SIZE_MAX) : PACK_SIZE_MAX;

	for (; job->next < inventory->count; job->next++) {
		const sonde_file_entry *first = &inventory->files[job->next];
		if (!suits(first, job)) {
			continue;
		}
		size_t at = job->next;
		chosen->count = 0;
		for (uint64_t size = 0; at < inventory->count && chosen->count < MEMBERS_MAX; at++) {
			sonde_file_entry *file = &inventory->files[at];
			size += suits(file, job) ? file->size : 0;
			if (file->modified - first->modified > span || size > room) {
				break;
			}
			if (suits(file, job)) {
				chosen->files[chosen->count++] = file;
			}
		}
		if (chosen->count >= MEMBERS_LEAST) {
			job->next = at;
			return true;
		}
	}
	return false;
}

/* -1 if the file has changed, or its writer is at work. */
static int hold(const sonde_spool *spool, const sonde_file_entry *file)
{
	int fd = openat(spool->directory, file->name, O_RDONLY | SONDE_OPEN_FLAGS);
	struct stat status;

	if (fd >= 0 &&
		(flock(fd, LOCK_EX | LOCK_NB) != 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
			(uint64_t) status.st_size != file->size)) {
		sonde_spool_release(fd);
		return -1;
	}
	return fd;
}

static bool copy(const sonde_spool *spool, const sonde_file_entry *file, int to, uint64_t offset)
{
	char block[16 << 10];
	uint64_t done = 0;
	int from = hold(spool, file);

	if (from < 0) {
		return false;
	}
	while (done < file->size) {
		ssize_t length = read(from, block, SONDE_MIN(sizeof(block), file->size - done));
		if (length <= 0 || pwrite(to, block, length, (off_t) (offset + done)) != length) {
			break;
		}
		done += length;
	}
	sonde_spool_release(from);
	return done == file->size;
}

/* Leaves in `chosen` those that are in the pack. */
static bool write_pack(const sonde_spool *spool, const sonde_packing *job, members *chosen, sonde_file_entry *pack)
{
	int fd = sonde_spool_draft(spool);
	size_t taken = 0;

	if (fd < 0) {
		return false;
	}
	*pack = (sonde_file_entry){.start = INT64_MAX, .packed = true, .flood = job->flood};
	for (size_t i = 0; i < chosen->count && (taken < MEMBERS_SURE || sonde_now() < job->deadline); i++) {
		sonde_file_entry *file = chosen->files[i];
		if (copy(spool, file, fd, pack->size)) {
			chosen->files[taken++] = file;
			pack->size += file->size;
			pack->start = SONDE_MIN(pack->start, file->start);
			pack->modified = file->modified;
		}
	}
	chosen->count = taken;
	snprintf(pack->name, sizeof(pack->name), "%lld-%llx%s", (long long) (pack->start / SONDE_MS),
		(unsigned long long) sonde_mix(sonde_clock(CLOCK_REALTIME), getpid()),
		job->flood ? SONDE_FLOOD_SUFFIX : SONDE_PACK_SUFFIX);
	struct timespec times[] = {sonde_timespec(pack->modified), sonde_timespec(pack->modified)};
	bool whole = taken > 1 && ftruncate(fd, (off_t) pack->size) == 0 && futimens(fd, times) == 0;
	return sonde_spool_publish(spool, fd, whole ? pack->name : NULL);
}

bool sonde_pack(const sonde_spool *spool, sonde_inventory *inventory, sonde_packing *job)
{
	sonde_file_entry pack, *place = NULL;
	members chosen;

	if (!choose(&spool->options, inventory, job, &chosen)) {
		return false;
	}
	if (!write_pack(spool, job, &chosen, &pack)) {
		job->failed = true;
		return false;
	}
	/* A member that has grown since stays, and readers take the longer copy. */
	for (size_t i = 0; i < chosen.count; i++) {
		if (sonde_file_entry_delete(spool, chosen.files[i])) {
			place = chosen.files[i];
			sonde_inventory_remove(inventory, place);
		}
	}
	if (place) {
		sonde_inventory_put(inventory, place, &pack);
	}
	return place != NULL;
}
