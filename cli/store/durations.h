/* How long some requests took: each exactly, until a histogram from history joins them. A zeroed set is empty. */
#ifndef SONDE_STORE_DURATIONS_H
#define SONDE_STORE_DURATIONS_H

#include <stdbool.h>

#include "util/memory.h"

/* Each bucket ends 2% after its start, so its middle is within 1% of all that it holds. The last is at 30 years. */
#define DURATIONS_BUCKETS 1750

typedef struct {
	uint32_t bucket;
	int64_t count;
} duration_count;

typedef struct {
	size_t count;
	ARRAY(int64_t) exact;
	ARRAY(int64_t) buckets; /* counts */
} durations;

uint32_t durations_bucket(int64_t duration);

void durations_add(durations *to, int64_t duration);
void durations_add_count(durations *to, duration_count added);
void durations_add_all(durations *to, const durations *added);
/* The queries below need this first. */
void durations_sort(durations *of);
void durations_free(durations *of);

/* The shortest has the rank 0. */
int64_t durations_at(const durations *of, size_t rank);
/* The range that such an answer stands for. */
int64_t durations_at_least(const durations *of, int64_t answer);
int64_t durations_at_most(const durations *of, int64_t answer);
size_t durations_count_below(const durations *of, int64_t bound);
/* Of the longest so many. */
int64_t durations_sum_of_longest(const durations *of, size_t count);

#endif
