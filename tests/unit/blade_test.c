#include "recording/blade.h"
#include "recording/template.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

static sonde_blade_match match;

static void assert_text(sonde_text text, const char *expected)
{
	assert_int_equal(text.length, strlen(expected));
	assert_memory_equal(text.bytes, expected, text.length);
}

static sonde_text pairs_of(const char *source, const char *compiled)
{
	char *copy = strdup(source);
	size_t count = sonde_blade_match_lines(&match, copy, strlen(copy), sonde_text_of(compiled));

	free(copy);
	return (sonde_text){(const char *) match.pairs, count * sizeof(sonde_line_pair)};
}

/* The source's line for each compiled one, as digits. */
static const char *lines_of(const char *source, const char *compiled)
{
	static char digits[64];
	sonde_text pairs = pairs_of(source, compiled);
	size_t count = 0;

	for (const char *at = compiled; at; at = strchr(at + 1, '\n'), count++) {
		digits[count] = (char) ('0' + sonde_template_line(pairs, count + 1));
	}
	digits[count] = 0;
	return digits;
}

static void a_view_is_known_by_its_name_and_its_end(void **state)
{
	assert_true(sonde_blade_may_be_view(sonde_text_of("/a/0123456789abcdef0123456789abcdef.php")));
	assert_true(sonde_blade_may_be_view(sonde_text_of("0123456789abcdef0123456789abcdef01234567.php")));
	assert_false(sonde_blade_may_be_view(sonde_text_of("/a/0123456789abcdef0123456789abcdef0.php")));
	assert_false(sonde_blade_may_be_view(sonde_text_of("/0123456789abcdef0123456789abcdef.php/a")));
	assert_false(sonde_blade_may_be_view(sonde_text_of("")));

	assert_text(sonde_blade_source_path(sonde_text_of("<?php /**PATH a <?php /**PATH /b c.blade.php ENDPATH**/ ?>")),
		"/b c.blade.php");
	assert_text(sonde_blade_source_path(sonde_text_of("<?php /**PATH /etc/passwd ENDPATH**/ ?>")), "");
	assert_text(sonde_blade_source_path(sonde_text_of("<?php /**PATH /a.blade.php ENDPATH**/ ?>more")), "");
	assert_text(sonde_blade_source_path(sonde_text_of("<?php /**PATH ENDPATH**/ ?>")), "");
	assert_text(sonde_blade_source_path(sonde_text_of("")), "");

	assert_text(sonde_blade_name(sonde_text_of("/views/app/views/a/b.blade.php")), "a/b.blade.php");
	assert_text(sonde_blade_name(sonde_text_of("/app/mail/b.blade.php")), "b.blade.php");
}

static void lines_are_found_past_those_that_came_and_went(void **state)
{
	assert_string_equal(lines_of("{{--\n{{ $a }}\n--}}\n{{ $a }}\n{{ $a }}", " \ne($a)\n\ne($a)"), "0405");
	assert_string_equal(lines_of("@extends('a')\n@if ($b)\n@include('a')", "if($b):\nmake('a')\nmake('a')"), "200");
	assert_string_equal(lines_of("<x-a.b-c :d=\"$e\">", "$old = $component;\nmake(['d' => $e])"), "01");
}

static void a_line_in_doubt_is_unknown(void **state)
{
	assert_string_equal(lines_of("{{ $a }}\n{{ $b }}", "isset($a)\ne($a)\ne($b)"), "002");
	assert_string_equal(lines_of("{{ $a }}{{--\n--}}{{ $b }}", "e($a) e($b)"), "0");
	assert_string_equal(lines_of("{{ $a }}\n{{ $b }}", "e($b)\ne($a)"), "00");
	assert_string_equal(lines_of("{{ $a->b }}", "e($b->a)\ne($ab)"), "00");
	assert_string_equal(lines_of("{{--", "@\n<x-"), "00");
}

static char *repeated(const char *text, size_t times)
{
	char *whole = calloc(times * strlen(text) + 1, 1), *at = whole;

	while (times--) {
		at = stpcpy(at, text);
	}
	return whole;
}

static void too_much_code_or_work_gives_no_lines(void **state)
{
	char *most = repeated("$a $b\n", SONDE_BLADE_LINES_MAX), *more = repeated("$a $b\n", SONDE_BLADE_LINES_MAX + 1);
	char *source = repeated("$b $a\n", SONDE_BLADE_LINES_MAX);

	assert_int_equal(sonde_template_line(pairs_of(most, most), SONDE_BLADE_LINES_MAX), SONDE_BLADE_LINES_MAX);
	assert_int_equal(pairs_of(more, more).length, 0);
	/* The first lines match, and each of the others is compared with all. */
	source[1] = source[4] = most[1] = most[4] = 'c';
	assert_int_equal(pairs_of(source, most).length, 0);
	free(most);
	free(more);
	free(source);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_view_is_known_by_its_name_and_its_end),
		cmocka_unit_test(lines_are_found_past_those_that_came_and_went),
		cmocka_unit_test(a_line_in_doubt_is_unknown),
		cmocka_unit_test(too_much_code_or_work_gives_no_lines),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
