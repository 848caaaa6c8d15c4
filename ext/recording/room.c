#include "room.h"
#include "background.h"
#include "confinement.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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

static const char *read_file(sonde_room_buffers *buffers, const char *directory, const char *name)
{
	snprintf(buffers->path, sizeof(buffers->path), "%s/%s", directory, name);
	return sonde_file_start(buffers->path, buffers->text, sizeof(buffers->text));
}

/* The number that follows `field`, or `otherwise`. */
static uint64_t number_in(const char *text, const char *field, uint64_t otherwise)
{
	const char *found = strstr(text, field);
	char *end;

	if (!found) {
		return otherwise;
	}
	uint64_t number = strtoull(found + strlen(field), &end, 10);
	return end > found + strlen(field) ? number : otherwise;
}

static bool group_has_room(sonde_room_buffers *buffers, const hierarchy *kind, uint64_t bytes)
{
	const char *group = buffers->group;
	uint64_t limit = NO_LIMIT;

	for (size_t i = 0; i < SONDE_COUNT(kind->limits) && kind->limits[i]; i++) {
		uint64_t found = number_in(read_file(buffers, group, kind->limits[i]), "", NO_LIMIT);
		limit = SONDE_MIN(limit, found);
	}
	uint64_t wanted = limit < NO_LIMIT ? number_in(read_file(buffers, group, kind->usage), "", 0) + bytes : 0;
	/* The statistics are slow to make, so they are read only when it matters. */
	const char *statistics = wanted > limit ? read_file(buffers, group, "memory.stat") : "";
	for (size_t i = 0; i < SONDE_COUNT(kind->caches); i++) {
		limit += number_in(statistics, kind->caches[i], 0);
	}
	return wanted <= limit;
}

/* A container sees its own group as the mount's root, whatever its path says. */
static bool hierarchy_has_room(
	sonde_room_buffers *buffers, const char *root, const hierarchy *kind, const char *path, uint64_t bytes)
{
	char *group = buffers->group;
	size_t top = strlen(root) + strlen(kind->mount);

	snprintf(group, sizeof(buffers->group), "%s%s%.*s", root, kind->mount, (int) strcspn(path, "\n"), path);
	for (char *end = strchr(group, 0); end && end >= group + top; end = strrchr(group, '/')) {
		*end = 0;
		if (!group_has_room(buffers, kind, bytes)) {
			return false;
		}
	}
	return true;
}

bool sonde_room_for(const char *root, uint64_t bytes, sonde_room_buffers *buffers)
{
	if (number_in(read_file(buffers, root, "proc/meminfo"), "\nMemAvailable:", NO_LIMIT) < bytes >> 10) {
		return false;
	}
	const char *groups = read_file(buffers, root, "proc/self/cgroup");
	for (const hierarchy *kind = hierarchies; kind < hierarchies + SONDE_COUNT(hierarchies); kind++) {
		const char *line = strstr(groups, kind->line);
		if (line) {
			return hierarchy_has_room(buffers, root, kind, line + strlen(kind->line), bytes);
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
		bool known = !sonde_confinement_is_strict() && mincore((char *) start + done, part, pages) == 0;
		for (size_t i = 0; i * page < part; i++) {
			resident += !known || (pages[i] & 1) ? page : 0;
		}
	}
	return resident;
}
