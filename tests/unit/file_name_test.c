#include "recording/file_name.h"
#include "recording/random.h"
#include "recording/stacks.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

#define EVAL "(3) : eval()'d code"

static const char *string_of(sonde_text text)
{
	static char string[4 * SONDE_STRING_MAX];

	snprintf(string, sizeof(string), "%.*s", (int) text.length, text.bytes);
	return string;
}

static const char *cleaned(const char *name)
{
	char buffer[SONDE_STRING_MAX];
	return string_of(sonde_file_name(sonde_text_of(name), buffer));
}

static void local_paths_stay_exactly(void **state)
{
	static const char *const paths[] = {"", "Standard input code", "/srv/ann@example.test/a=b/c#d?e;f%2F/x.php",
		"/var/cache/twig/9fceb02d0ae598e95dc970b74767f19372d61af8.php(3) : eval()'d code", "/srv/data:x.php",
		"phar:///opt/ann@work/k3J9xQ2mVb7LpZ0wT4nE.phar/src/A#1.php", "phar://composer.phar/src/A.php",
		"zip:///srv/a.zip#b.php", "compress.zlib://phar:///srv/a@b.phar/c.php.gz", "file:///srv/a@b/c.php",
		"php://stdin", "vfs://root/releases/20240512/node_modules/@scope/3f9a1c2e.php", "http://[::1]:8080/a.php"};

	for (size_t i = 0; i < SONDE_COUNT(paths); i++) {
		assert_string_equal(cleaned(paths[i]), paths[i]);
	}
}

static void urls_keep_only_scheme_host_and_path(void **state)
{
	static const char *const examples[][2] = {
		{"s3://ann:secret@bucket/a.php?sig=secret", "s3://bucket/a.php"},
		{"s3://secret@bucket:9000/a.php#secret", "s3://bucket:9000/a.php"},
		{"s3://ann:se@cr@et@bucket/a.php;secret", "s3://bucket/a.php"},
		{"s3://ann:se/cr/et@bucket/a.php", "s3://bucket/a.php"},
		{"s3://ann:se?cret@bucket/a.php?secret", "s3://bucket/a.php"},
		{"s3://ann:se#cret@bucket/a.php", "s3://bucket/a.php"},
		{"s3://ann;auth:secret@bucket/a.php", "s3://bucket/a.php"},
		{"s3://ann:se@cr/et@bucket/a.php", "s3://{hidden}/a.php"},
		{"s3://ann:12/secret@bucket/a.php", "s3://{hidden}/a.php"},
		{"s3://ann:secret@bucket/a.php?to=a@secret", "s3://{hidden}"},
		{"s3://ann:se;cret@bucket?a@secret", "s3://{hidden}"},
		{"s3://bucket:9000?to=a@secret", "s3://{hidden}"},
		{"s3://bucket/a.php?to=a@secret", "s3://bucket/a.php"},
		{"s3://bucket/k3J9xQ2mVb7LpZ0wT4nE/ann%40example.test/key=secret/a.php",
			"s3://bucket/{hash}/{id}/key={id}/a.php"},
		{"data:text/plain,<?php secret();", "data:{hidden}"},
		{"data://text/plain;base64,secret", "data:{hidden}"},
		{"PHP://Filter/read=decrypt.secret/resource=ftp://ann:secret@host/a.php",
			"php://filter/resource=ftp://host/a.php"},
		{"php://filter/resource=data:,secret", "php://filter/resource=data:{hidden}"},
		{"compress.zlib://ftp://ann:secret@host/a.gz?secret", "compress.zlib://ftp://host/a.gz"},
		{"phar://s3://ann:secret@bucket/a.phar/src/A.php", "phar://s3://bucket/a.phar/src/A.php"},
		{"cache://data:,secret", "cache://data:{hidden}"},
		{"cache://hourly/ftp://ann:se?cret@host/a.php", "cache://hourly/ftp://host/a.php"},
		{"s3://ann:secret@bucket/a.php?secret" EVAL EVAL, "s3://bucket/a.php" EVAL EVAL},
	};

	for (size_t i = 0; i < SONDE_COUNT(examples); i++) {
		assert_string_equal(cleaned(examples[i][0]), examples[i][1]);
	}
}

/* A "Q" is secret. A ring cuts a name before the writer sees it, so each byte of these is in turn the last. */
static void a_cut_anywhere_shows_no_secret(void **state)
{
	static const char *const tails[] = {"ftp://ann:QQ/QQ@QQ?QQ#QQ@host/a.php?QQ", "ftp://QQQQ@host/a.php",
		"ftp://host/QxQzQjQ7QkQ0QvQ2QwQ9/a.php", "php://filter/QQ/resource=data:,QQ"};
	char name[2 * SONDE_STRING_MAX], buffer[SONDE_STRING_MAX];

	for (size_t i = 0; i < SONDE_COUNT(tails); i++) {
		for (size_t seen = 0; seen < strlen(tails[i]) + 8; seen++) {
			char *path = stpcpy(name, "class@anonymous") + 1, *tail = name + SONDE_STRING_MAX - seen;
			memset(path, 'a', tail - path);
			stpcpy(stpcpy(mempcpy(tail - 3, "://", 3), tails[i]), "?a-query-that-goes-past-the-cut");
			assert_null(strchr(string_of(sonde_class_name((sonde_text){name, SONDE_STRING_MAX + 1}, buffer)), 'Q'));

			memset(name, 'a', path - name);
			assert_null(strchr(cleaned(name), 'Q'));
			memset(name + SONDE_STRING_MAX - 3, '.', 3);
			assert_null(strchr(string_of(sonde_file_name((sonde_text){name, SONDE_STRING_MAX}, buffer)), 'Q'));
		}
	}
}

static void assert_class(const char *path, const char *expected)
{
	char name[256], buffer[SONDE_STRING_MAX];
	int length = snprintf(name, sizeof(name), "Base@anonymous%c%s:30$1f", 0, path);

	assert_string_equal(string_of(sonde_class_name((sonde_text){name, length}, buffer)), expected);
}

static void an_anonymous_class_is_named_by_the_clean_file(void **state)
{
	assert_class("/srv/a:b$c/Cart.php", "class@Cart.php:30");
	assert_class("s3://ann:secret@bucket/Cart.php?sig=sec/ret", "class@Cart.php:30");
	assert_class("s3://ann:secret@bucket" EVAL, "class@bucket" EVAL ":30");
}

/* Each name has a block of its exact size, for the sanitizers. */
static void any_jumble_fits_its_buffer(void **state)
{
	static const char *const pieces[] = {"a://", "phar://", "php://filter/", "/resource=", "data:", "@", ":", "/", "?",
		"#", ";", "=", "%", "%25", "%2f", "2", ".", "-", "eyJ", "xQ2mVb7Lp", "a@b/", EVAL, ") : eval()'d code", "\xff"};
	sonde_random random = {1};
	char name[4 * SONDE_STRING_MAX], buffer[SONDE_STRING_MAX];

	for (int trial = 0; trial < 20000; trial++) {
		char *end = stpcpy(name, "a://");
		for (uint64_t left = sonde_random_next(&random) % (trial % 8 ? 8 : 200); left > 0; left--) {
			end = stpcpy(end, pieces[sonde_random_next(&random) % SONDE_COUNT(pieces)]);
		}
		char *exact = memcpy(malloc(end - name), name, end - name);
		sonde_text result = sonde_file_name((sonde_text){exact, end - name}, buffer);
		free(exact);
		assert_ptr_equal(result.bytes, buffer);
		assert_in_range(result.length, strlen("a://"), SONDE_STRING_MAX);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(local_paths_stay_exactly),
		cmocka_unit_test(urls_keep_only_scheme_host_and_path),
		cmocka_unit_test(a_cut_anywhere_shows_no_secret),
		cmocka_unit_test(an_anonymous_class_is_named_by_the_clean_file),
		cmocka_unit_test(any_jumble_fits_its_buffer),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
