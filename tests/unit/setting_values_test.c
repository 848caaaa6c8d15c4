#include "settings/values.h"
#include "unit.h"

#include <stdio.h>

#define REFUSED UINT64_MAX

static uint64_t parsed(const sonde_setting_type *type, const char *text, uint64_t least, uint64_t greatest)
{
	uint64_t value = 12345;

	if (type->parse(text, least, greatest, &value)) {
		return value;
	}
	/* A bad value must leave the one that is in force. */
	assert_int_equal(value, 12345);
	return REFUSED;
}

static void quantities_take_units_fractions_and_spaces(void **state)
{
	assert_int_equal(parsed(&sonde_type_NUMBER, "2.5 kHz", 1, 10000), 2500);
	assert_int_equal(parsed(&sonde_type_SIZE, "1.5MiB", 0, 1ULL << 40), 3 << 19);
	assert_int_equal(parsed(&sonde_type_SIZE, "1024g", 0, 1ULL << 40), 1ULL << 40);
	assert_int_equal(parsed(&sonde_type_DURATION, ".5 hours", 0, 86400), 1800 * SONDE_SECOND);
	assert_int_equal(parsed(&sonde_type_DURATION, "250ms", 0, 86400), 250 * SONDE_MS);
}

static void a_range_includes_its_ends_and_no_more(void **state)
{
	assert_int_equal(parsed(&sonde_type_NUMBER, "4", 4, 2000), 4);
	assert_int_equal(parsed(&sonde_type_NUMBER, "2000", 4, 2000), 2000);
	assert_int_equal(parsed(&sonde_type_NUMBER, "3.9", 4, 2000), REFUSED);
	assert_int_equal(parsed(&sonde_type_NUMBER, "2001", 4, 2000), REFUSED);
}

static void what_is_no_quantity_is_refused(void **state)
{
	static const char *const texts[] = {"", ".", "-1", "1e3", "0x10", "1.2.3", "1,5", "k", "1 k b", "1kk", "nan"};
	char huge[1000] = {0};

	for (size_t i = 0; i < SONDE_COUNT(texts); i++) {
		assert_int_equal(parsed(&sonde_type_SIZE, texts[i], 0, 1ULL << 40), REFUSED);
	}
	/* Infinity, and then infinity divided by itself. */
	memset(huge, '9', sizeof(huge) - 1);
	assert_int_equal(parsed(&sonde_type_SIZE, huge, 0, 1ULL << 40), REFUSED);
	huge[1] = '.';
	assert_int_equal(parsed(&sonde_type_SIZE, huge, 0, 1ULL << 40), REFUSED);
}

static void a_size_may_be_auto_only_where_zero_has_no_meaning(void **state)
{
	assert_int_equal(parsed(&sonde_type_SIZE, "Auto", 1, 100), 0);
	assert_int_equal(parsed(&sonde_type_SIZE, "auto", 0, 100), REFUSED);
}

static void a_share_is_a_fraction_or_a_percentage(void **state)
{
	double share;

	assert_true(sonde_type_SHARE.parse("12.5%", 0, 0, &share) && share == 0.125);
	assert_true(sonde_type_SHARE.parse("1", 0, 0, &share) && share == 1);
	assert_true(sonde_type_SHARE.parse("auto", 0, 0, &share) && share < 0);
	assert_false(sonde_type_SHARE.parse("10", 0, 0, &share));
}

static void one_unknown_probe_refuses_the_list(void **state)
{
	assert_int_equal(parsed(&sonde_type_PROBES, " Time,, heap ", 0, 0), SONDE_PROBE_TIME | SONDE_PROBE_HEAP);
	assert_int_equal(parsed(&sonde_type_PROBES, "none", 0, 0), 0);
	assert_int_equal(parsed(&sonde_type_PROBES, "time,tim", 0, 0), REFUSED);
}

static void labels_are_split_as_people_write_them(void **state)
{
	static const char *const cases[][2] = {
		{"a=1,b:2", "[a|1][b|2]"},
		{"a:1 b:2 c:3", "[a|1][b|2][c|3]"},
		{" team = big shop , url=http://x/?a=b", "[team|big shop][url|http://x/?a=b]"},
		{"a=,,b= ", "[a|][b|]"},
		{"word,a=1", "[|][a|1]"},
	};

	for (size_t i = 0; i < SONDE_COUNT(cases); i++) {
		const char *list = cases[i][0];
		char found[100] = "", *end = found;
		for (sonde_text key, value; sonde_settings_next_label(&list, &key, &value);) {
			end += snprintf(end, found + sizeof(found) - end, "[%.*s|%.*s]", (int) key.length, key.bytes,
				(int) value.length, value.bytes);
		}
		assert_string_equal(found, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(quantities_take_units_fractions_and_spaces),
		cmocka_unit_test(a_range_includes_its_ends_and_no_more),
		cmocka_unit_test(what_is_no_quantity_is_refused),
		cmocka_unit_test(a_size_may_be_auto_only_where_zero_has_no_meaning),
		cmocka_unit_test(a_share_is_a_fraction_or_a_percentage),
		cmocka_unit_test(one_unknown_probe_refuses_the_list),
		cmocka_unit_test(labels_are_split_as_people_write_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
