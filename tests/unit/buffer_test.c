#include "recording/arena.h"
#include "recording/buffer.h"
#include "unit.h"

#include <endian.h>

#define assert_holds(buffer, literal) \
	do { \
		assert_int_equal((buffer).length, sizeof(literal) - 1); \
		assert_memory_equal((buffer).bytes, literal, sizeof(literal) - 1); \
	} while (0)

static const uint8_t blank[SONDE_CHUNK_HEADER_SIZE];

static void numbers_are_leb128(void **state)
{
	sonde_buffer buffer = {0};

	SONDE_NUMBERS(&buffer, 0, 127, 128, 624485, UINT64_MAX);
	assert_holds(buffer, "\x00\x7f\x80\x01\xe5\x8e\x26\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01");
	sonde_buffer_free(&buffer);
}

static void zigzag_reaches_both_ends(void **state)
{
	assert_int_equal(sonde_zigzag(-1), 1);
	assert_int_equal(sonde_zigzag(1), 2);
	assert_int_equal(sonde_zigzag(INT64_MAX), UINT64_MAX - 1);
	assert_int_equal(sonde_zigzag(INT64_MIN), UINT64_MAX);
}

static void a_chunk_has_its_length_and_the_standard_crc(void **state)
{
	sonde_buffer buffer = {0};

	sonde_buffer_add(&buffer, "x", 1);
	sonde_buffer_add(&buffer, blank, sizeof(blank));
	sonde_buffer_add(&buffer, "123456789", 9);
	sonde_buffer_seal_chunk(&buffer, 1);
	/* CRC-32's published check value is cbf43926. */
	assert_holds(buffer,
		"x\x09\0\0\0\x26\x39\xf4\xcb"
		"123456789");
	sonde_buffer_free(&buffer);
}

static void the_crc_of_every_byte_agrees_with_the_bitwise_one(void **state)
{
	sonde_buffer buffer = {0};

	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = ~byte, sealed;
		for (int bit = 0; bit < 8; bit++) {
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
		}
		sonde_buffer_add(&buffer, blank, sizeof(blank));
		sonde_buffer_add(&buffer, &(uint8_t){byte}, 1);
		sonde_buffer_seal_chunk(&buffer, 0);
		memcpy(&sealed, buffer.bytes + sizeof(uint32_t), sizeof(sealed));
		assert_int_equal(le32toh(sealed), ~crc);
		sonde_buffer_free(&buffer);
	}
}

static void a_record_takes_its_body_and_any_failure_of_it(void **state)
{
	sonde_buffer buffer = {0}, body = {0};

	sonde_buffer_add(&body, "ab", 2);
	body.failed = true;
	sonde_buffer_record(&buffer, 5, &body);
	assert_holds(buffer, "\5\2ab");
	assert_true(buffer.failed && !body.failed && body.length == 0);
	sonde_buffer_free(&buffer);
	sonde_buffer_free(&body);
}

static void growth_keeps_the_content_and_clearing_gives_a_burst_back(void **state)
{
	sonde_buffer buffer = {0};

	for (uint32_t i = 0; i < 100000; i++) {
		sonde_buffer_add(&buffer, &i, sizeof(i));
	}
	for (uint32_t i = 0; i < 100000; i++) {
		assert_memory_equal(buffer.bytes + i * sizeof(i), &i, sizeof(i));
	}
	sonde_buffer_clear(&buffer);
	assert_int_equal(buffer.capacity, 0);
}

static void a_chunk_that_no_reader_would_take_fails(void **state)
{
	for (size_t extra = 0; extra <= 1; extra++) {
		size_t length = SONDE_CHUNK_HEADER_SIZE + SONDE_CHUNK_MAX + extra;
		sonde_buffer buffer = {sonde_arena_allocate(length), length, length, false};
		sonde_buffer_seal_chunk(&buffer, 0);
		assert_int_equal(buffer.failed, extra);
		sonde_buffer_free(&buffer);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_leb128),
		cmocka_unit_test(zigzag_reaches_both_ends),
		cmocka_unit_test(a_chunk_has_its_length_and_the_standard_crc),
		cmocka_unit_test(the_crc_of_every_byte_agrees_with_the_bitwise_one),
		cmocka_unit_test(a_record_takes_its_body_and_any_failure_of_it),
		cmocka_unit_test(growth_keeps_the_content_and_clearing_gives_a_burst_back),
		cmocka_unit_test(a_chunk_that_no_reader_would_take_fails),
	};
	sonde_arena_open();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
