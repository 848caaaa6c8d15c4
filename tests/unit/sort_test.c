#include "recording/random.h"
#include "recording/sort.h"
#include "unit.h"

#include <stdlib.h>

#define ITEM_SIZE 3

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, ITEM_SIZE);
}

static void agrees_with_qsort(void **state)
{
	sonde_random random = {1};
	char ours[100 * ITEM_SIZE], theirs[sizeof(ours)];

	for (size_t count = 0; count <= sizeof(ours) / ITEM_SIZE; count++) {
		for (size_t i = 0; i < sizeof(ours); i++) {
			ours[i] = theirs[i] = (char) (sonde_random_next(&random) % 4);
		}
		sonde_sort(ours, count, ITEM_SIZE, compare);
		qsort(theirs, count, ITEM_SIZE, compare);
		assert_memory_equal(ours, theirs, sizeof(ours));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_qsort)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
