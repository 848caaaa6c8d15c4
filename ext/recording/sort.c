/* Heapsort. */
#include "sort.h"

static void swap(char *restrict a, char *restrict b, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		char kept = a[i];
		a[i] = b[i];
		b[i] = kept;
	}
}

static void sift_down(char *items, size_t at, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && compare(items + child * size, items + (child + 1) * size) < 0;
		if (compare(items + at * size, items + child * size) >= 0) {
			return;
		}
		swap(items + at * size, items + child * size, size);
	}
}

void sonde_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	for (size_t at = count / 2; at-- > 0;) {
		sift_down(items, at, count, size, compare);
	}
	while (count-- > 1) {
		swap(items, (char *) items + count * size, size);
		sift_down(items, 0, count, size, compare);
	}
}
