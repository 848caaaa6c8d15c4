#include "room.h"
#include "background.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PATH_SIZE 1024
#define NO_LIMIT (1ULL << 60)

typedef struct {
	const char *line; /* in /proc/self/cgroup, before the path */
	const char *mount;
	const char *limits[2], *usage;
	const char *caches[2]; /* in memory.stat; the kernel gives these up before it kills */
} hierarchy;

static const hierarchy hierarchies[] = {
	{":memory:", "/sys/fs/cgroup/memory", {"memory.limit_in_bytes"}, "memory.usage_in_bytes",
		{"\ntotal_inactive_file ", "\ntotal_active_file "}},
	{"0::", "/sys/fs/cgroup", {"memory.max", "memory.high"}, "memory.current", {"\ninactive_file ", "\nactive_file "}},
};

/* The number that follows `field` in a file, or `otherwise`. */
static uint64_t read_number(const char *directory, const char *name, const char *field, uint64_t otherwise)
{
	char path[PATH_SIZE + 32], text[4096], *end;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	const char *found = strstr(sonde_file_start(path, text, sizeof(text)), field);
	if (!found) {
		return otherwise;
	}
	uint64_t number = strtoull(found + strlen(field), &end, 10);
	return end > found + strlen(field) ? number : otherwise;
}

static bool group_has_room(const hierarchy *kind, const char *group, uint64_t bytes)
{
	uint64_t limit = NO_LIMIT;

	for (size_t i = 0; i < SONDE_COUNT(kind->limits) && kind->limits[i]; i++) {
		limit = SONDE_MIN(limit, read_number(group, kind->limits[i], "", NO_LIMIT));
	}
	uint64_t wanted = limit < NO_LIMIT ? read_number(group, kind->usage, "", 0) + bytes : 0;
	/* The statistics are slow to make, so they are read only when it matters. */
	for (size_t i = 0; i < SONDE_COUNT(kind->caches) && wanted > limit; i++) {
		limit += read_number(group, "memory.stat", kind->caches[i], 0);
	}
	return wanted <= limit;
}

/* A container sees its own group as the mount's root, whatever its path says. */
static bool hierarchy_has_room(const char *root, const hierarchy *kind, const char *path, uint64_t bytes)
{
	char group[PATH_SIZE];
	size_t top = strlen(root) + strlen(kind->mount);

	snprintf(group, sizeof(group), "%s%s%.*s", root, kind->mount, (int) strcspn(path, "\n"), path);
	for (char *end = strchr(group, 0); end && end >= group + top; end = strrchr(group, '/')) {
		*end = 0;
		if (!group_has_room(kind, group, bytes)) {
			return false;
		}
	}
	return true;
}

bool sonde_room_for(const char *root, uint64_t bytes)
{
	char path[PATH_SIZE], text[4096];

	if (read_number(root, "proc/meminfo", "\nMemAvailable:", NO_LIMIT) < bytes >> 10) {
		return false;
	}
	snprintf(path, sizeof(path), "%s/proc/self/cgroup", root);
	const char *groups = sonde_file_start(path, text, sizeof(text));
	for (const hierarchy *kind = hierarchies; kind < hierarchies + SONDE_COUNT(hierarchies); kind++) {
		const char *line = strstr(groups, kind->line);
		if (line) {
			return hierarchy_has_room(root, kind, line + strlen(kind->line), bytes);
		}
	}
	return true;
}

int64_t sonde_anonymous_memory(void)
{
	char text[128], *next = strchr(sonde_file_start("/proc/self/statm", text, sizeof(text)), ' ');

	if (!next) {
		return -1;
	}
	int64_t resident = strtoll(next, &next, 10);
	return (resident - strtoll(next, NULL, 10)) * getpagesize();
}

size_t sonde_resident_memory(const void *start, size_t size)
{
	unsigned char pages[512];
	size_t page = getpagesize(), resident = 0;

	for (size_t done = 0, part; done < size; done += part) {
		part = SONDE_MIN(size - done, sizeof(pages) * page);
		bool known = mincore((char *) start + done, part, pages) == 0;
		for (size_t i = 0; i * page < part; i++) {
			resident += !known || (pages[i] & 1) ? page : 0;
		}
	}
	return resident;
}
