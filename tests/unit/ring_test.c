#include "recording/random.h"
#include "recording/ring.h"
#include "unit.h"

#define SIZE 16

static void bytes_come_out_as_they_went_in_across_every_wrap(void **state)
{
	/* The counters wrap too, early on. A word on either side shows an overrun. */
	uint64_t words[1 + SIZE + 1] = {0};
	uint32_t start = UINT32_MAX - 100;
	sonde_ring ring = {words + 1, SIZE, start, 0, start, start};
	sonde_random random = {1};

	for (int round = 0; round < 2000; round++) {
		uint64_t sent[SIZE], received[SIZE];
		size_t length = sonde_random_next(&random) % (sizeof(sent) + 1);
		for (int i = 0; i < SIZE; i++) {
			sent[i] = sonde_random_next(&random);
		}
		sonde_ring_put_bytes(&ring, sent, length);
		sonde_ring_commit(&ring);
		assert_int_equal(sonde_ring_used(&ring), (length + 7) / 8);

		for (int i = 0; ring.tail != ring.head; i++) {
			received[i] = sonde_ring_word(&ring, ring.tail++);
		}
		assert_memory_equal(sent, received, length);
	}
	assert_int_equal(words[0] | words[1 + SIZE], 0);
}

static void only_what_is_committed_is_seen_or_kept(void **state)
{
	uint64_t words[SIZE];
	sonde_ring ring = {.words = words, .size = SIZE};

	sonde_ring_put(&ring, 1);
	sonde_ring_commit(&ring);
	sonde_ring_put(&ring, 2);
	assert_int_equal(ring.head, 1);
	assert_int_equal(sonde_ring_used(&ring), 2);

	sonde_ring_roll_back(&ring);
	sonde_ring_put(&ring, 3);
	sonde_ring_commit(&ring);
	assert_int_equal(ring.head, 2);
	assert_memory_equal(words, ((uint64_t[]){1, 3}), 2 * sizeof(uint64_t));
}

static void only_an_empty_ring_starts_again_at_its_first_word(void **state)
{
	uint64_t words[SIZE] = {0}, next = 1, expected = 1;
	sonde_ring ring = {.words = words, .size = SIZE};
	sonde_random random = {1};

	for (int round = 0; round < 2000; round++) {
		bool was_empty = ring.head == ring.tail;
		uint32_t count = 1 + sonde_random_next(&random) % 5;
		bool fits = ring.head - ring.tail + count <= SIZE;

		assert_int_equal(sonde_ring_reserve(&ring, count, SIZE), fits);
		for (uint32_t i = 0; fits && i < count; i++) {
			sonde_ring_put(&ring, next++);
		}
		sonde_ring_commit(&ring);
		assert_true(!was_empty || words[0] == expected);
		for (count = sonde_random_next(&random) % 7; count > 0 && ring.tail != ring.head; count--) {
			assert_int_equal(sonde_ring_word(&ring, ring.tail++), expected++);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bytes_come_out_as_they_went_in_across_every_wrap),
		cmocka_unit_test(only_what_is_committed_is_seen_or_kept),
		cmocka_unit_test(only_an_empty_ring_starts_again_at_its_first_word),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
