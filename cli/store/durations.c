#include "store/durations.h"

#include <math.h>

#include "util/units.h"

#define GROWTH 1.02

uint32_t durations_bucket(int64_t duration)
{
	double steps = duration < NS_PER_US ? -1 : log((double) duration / NS_PER_US) / log(GROWTH);
	return (uint32_t) MIN(steps + 1, DURATIONS_BUCKETS - 1);
}

static int64_t middle_of(size_t bucket)
{
	return bucket ? llround(NS_PER_US * pow(GROWTH, (double) bucket - 0.5)) : 0;
}

void durations_add(durations *to, int64_t duration)
{
	ARRAY_PUSH(to->exact, duration);
	to->count++;
}

void durations_add_count(durations *to, duration_count added)
{
	*ARRAY_AT(to->buckets, added.bucket) += added.count;
	to->count += (size_t) added.count;
}

void durations_add_all(durations *to, const durations *added)
{
	ARRAY_EACH (each, added->exact) {
		durations_add(to, *each);
	}
	for (uint32_t bucket = 0; bucket < added->buckets.count; bucket++) {
		durations_add_count(to, (duration_count){bucket, added->buckets.items[bucket]});
	}
}

void durations_sort(durations *of)
{
	if (of->buckets.count) {
		ARRAY_EACH (each, of->exact) {
			uint32_t bucket = durations_bucket(*each);
			++*ARRAY_AT(of->buckets, bucket);
		}
		ARRAY_FREE(of->exact);
	}
	ARRAY_SORT(of->exact, compare_int64);
}

void durations_free(durations *of)
{
	ARRAY_FREE(of->exact);
	ARRAY_FREE(of->buckets);
	of->count = 0;
}

int64_t durations_at(const durations *of, size_t rank)
{
	if (of->exact.count) {
		return of->exact.items[rank];
	}
	size_t bucket = 0;
	for (; rank >= (size_t) of->buckets.items[bucket]; bucket++) {
		rank -= (size_t) of->buckets.items[bucket];
	}
	return middle_of(bucket);
}

int64_t durations_at_least(const durations *of, int64_t answer)
{
	return of->buckets.count ? llround((double) answer / sqrt(GROWTH)) - 1 : answer;
}

int64_t durations_at_most(const durations *of, int64_t answer)
{
	return of->buckets.count ? llround((double) answer * sqrt(GROWTH)) + 1 : answer;
}

size_t durations_count_below(const durations *of, int64_t bound)
{
	size_t low = 0;
	for (size_t high = of->exact.count; low < high;) {
		size_t middle = (low + high) / 2;
		if (of->exact.items[middle] < bound) {
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	size_t end = durations_bucket(bound);
	end += middle_of(end) < bound;
	for (size_t bucket = 0; bucket < MIN(end, of->buckets.count); bucket++) {
		low += (size_t) of->buckets.items[bucket];
	}
	return low;
}

int64_t durations_sum_of_longest(const durations *of, size_t count)
{
	int64_t sum = 0;
	for (size_t i = of->exact.count; i && count; count--) {
		sum_add(&sum, of->exact.items[--i]);
	}
	for (size_t bucket = of->buckets.count; bucket-- && count;) {
		size_t taken = MIN(count, (size_t) of->buckets.items[bucket]);
		sum_add(&sum, (int64_t) MIN((__int128) taken * middle_of(bucket), INT64_MAX));
		count -= taken;
	}
	return sum;
}
