#include "recording/arena.h"
#include "recording/random.h"
#include "unit.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void assert_filled(const uint8_t *block, size_t size, uint8_t value)
{
	size_t same = 0;
	while (same < size && block[same] == value) {
		same++;
	}
	assert_int_equal(same, size);
}

static void blocks_start_zeroed_and_never_overlap(void **state)
{
	sonde_random random = {1};
	uint8_t *blocks[200] = {0};
	size_t sizes[SONDE_COUNT(blocks)] = {0};

	sonde_arena_open();
	for (size_t round = 0; round < 5000 + SONDE_COUNT(blocks); round++) {
		size_t i = round < 5000 ? sonde_random_next(&random) % SONDE_COUNT(blocks) : round - 5000;
		assert_filled(blocks[i], sizes[i], i + 1);
		sonde_arena_free(blocks[i]);
		if (round < 5000) {
			sizes[i] = sonde_random_next(&random) % (2 << sonde_random_next(&random) % 16);
			assert_non_null(blocks[i] = sonde_arena_allocate(sizes[i]));
			assert_int_equal((uintptr_t) blocks[i] % sizeof(uint64_t), 0);
			assert_filled(blocks[i], sizes[i], 0);
			memset(blocks[i], (int) i + 1, sizes[i]);
		}
	}
	sonde_arena_close();
}

static bool is_mapped(char *block)
{
	return msync(block - (uintptr_t) block % getpagesize(), 1, MS_ASYNC) == 0;
}

static void a_child_inherits_nothing_and_closing_leaves_nothing(void **state)
{
	int status;

	sonde_arena_open();
	char *small = sonde_arena_allocate(40), *large = sonde_arena_allocate(1 << 20);
	pid_t child = fork();
	if (child == 0) {
		_exit(is_mapped(small) || is_mapped(large));
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_true(is_mapped(small) && is_mapped(large));

	sonde_arena_free(small);
	assert_ptr_equal(sonde_arena_allocate(33), small);
	sonde_arena_free(large);
	sonde_arena_close();
	assert_false(is_mapped(small) || is_mapped(large));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocks_start_zeroed_and_never_overlap),
		cmocka_unit_test(a_child_inherits_nothing_and_closing_leaves_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
