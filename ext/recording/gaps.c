#include "gaps.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool sonde_gaps_load(sonde_gaps *gaps, const sonde_spool *spool)
{
	int fd = openat(spool->directory, SONDE_GAPS_FILE, O_RDONLY | SONDE_OPEN_FLAGS);
	sonde_gap found[SONDE_GAPS_MAX];

	gaps->count = 0;
	if (fd < 0) {
		return errno != EACCES || sonde_spool_is_foreign(spool, SONDE_GAPS_FILE);
	}
	ssize_t length = read(fd, found, sizeof(found));
	close(fd);
	for (ssize_t i = 0; i < length / (ssize_t) sizeof(*found); i++) {
		if (sonde_gap_is_valid(&found[i])) {
			gaps->items[gaps->count++] = found[i];
		}
	}
	return true;
}

/* Not above 0 if they touch. */
static int64_t distance(const sonde_gap *a, const sonde_gap *b)
{
	return SONDE_MAX(a->from, b->from) - SONDE_MIN(a->until, b->until);
}

static void take_out(sonde_gaps *gaps, size_t index, sonde_gap *into)
{
	const sonde_gap *gap = &gaps->items[index];

	into->from = SONDE_MIN(into->from, gap->from);
	into->until = SONDE_MAX(into->until, gap->until);
	into->evicted = SONDE_MAX(into->evicted, gap->evicted);
	gaps->items[index] = gaps->items[--gaps->count];
}

/* Joining claims a loss for the time between the two, which matters less the longer ago that is. */
static void join_nearest(sonde_gaps *gaps, int64_t now)
{
	size_t first = 0, second = 1;
	double least = (double) INT64_MAX;

	for (size_t i = 0; i < gaps->count; i++) {
		for (size_t j = i + 1; j < gaps->count; j++) {
			const sonde_gap *a = &gaps->items[i], *b = &gaps->items[j];
			double harm = (double) distance(a, b) / (double) SONDE_MAX(now - SONDE_MAX(a->from, b->from), 1);
			if (a->cause == b->cause && harm < least) {
				least = harm;
				first = i;
				second = j;
			}
		}
	}
	take_out(gaps, second, &gaps->items[first]);
}

void sonde_gaps_add(sonde_gaps *gaps, sonde_gap gap)
{
	for (size_t i = gaps->count; i-- > 0;) {
		if (gaps->items[i].cause == gap.cause && distance(&gaps->items[i], &gap) <= 0) {
			take_out(gaps, i, &gap);
		}
	}
	gaps->items[gaps->count++] = gap;
	if (gaps->count > SONDE_GAPS_MAX) {
		join_nearest(gaps, gap.evicted);
	}
}

bool sonde_gaps_save(const sonde_gaps *gaps, const sonde_spool *spool)
{
	int fd = sonde_spool_draft(spool);
	size_t size = gaps->count * sizeof(sonde_gap);

	return fd >= 0 &&
		sonde_spool_publish(spool, fd, pwrite(fd, gaps->items, size, 0) == (ssize_t) size ? SONDE_GAPS_FILE : NULL);
}
