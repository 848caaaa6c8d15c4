#include "recording/program.h"
#include "recording/random.h"
#include "unit.h"

#include <stdlib.h>

/* The line lies in a block of its exact size, so that a sanitizer sees a read beyond it. */
static const char *program_of(const char *line, size_t length)
{
	static char name[256];
	sonde_draft draft = {name, name + sizeof(name) - 1};
	char *exact = memcpy(malloc(length + !length), line, length);

	sonde_program_of_line(&draft, (sonde_text){exact, length});
	free(exact);
	*draft.at = '\0';
	return name;
}

static void expect(const char *const examples[][2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *name = program_of(examples[i][0], strlen(examples[i][0]));
		if (strcmp(name, examples[i][1]) != 0) {
			fail_msg("%s gives %s", examples[i][0], name);
		}
	}
}

static void a_line_is_named_by_the_program_that_does_the_work(void **state)
{
	static const char *const examples[][2] = {
		{"convert secret.png out.jpg", "convert"},
		{"  /usr/bin/git\tlog", "git"},
		{"'/opt/my tools/ffmpeg' '-i' 'secret'", "ffmpeg"},
		{"\"$HOME\"/bin/tool", "sh"},
		{"/opt/my\\ tools/g++ x", "g++"},
		{"php8.2 artisan", "php8.2"},
		{"/tmp/12345 secret", "{id}"},
		{"PGPASSWORD=secret LANG='a secret' psql", "psql"},
		{"exec env -i -u secret A=secret nice -n 5 timeout -k 1 10s sudo -u secret gs", "gs"},
		{"cd /secret && git status", "git"},
		{"export A=secret; ulimit -v 5\nzip secret", "zip"},
		{"echo secret | gpg --decrypt", "gpg"},
		{"echo secret", "echo"},
		{"2>secret <secret >> secret sort", "sort"},
		{"ls 2>&1 | grep secret", "ls"},
		{"sleep 1&", "sleep"},
		{"tar c $(secret)", "tar"},
		{"sh -c 'secret'", "sh"},
	};
	expect(examples, SONDE_COUNT(examples));
}

static void a_doubt_names_only_the_shell(void **state)
{
	static const char *const examples[][2] = {
		{"", "sh"},
		{"A=secret", "sh"},
		{"env db.password=a/secret tool", "sh"},
		{"A+=a/secret tool", "sh"},
		{"$secret", "sh"},
		{"`secret`", "sh"},
		{"(secret)", "sh"},
		{"'secret", "sh"},
		{"# secret", "sh"},
		{"A=$(cat secret) tool", "sh"},
		{"A=\"$(x \" secret \")\" tool", "sh"},
		{"sudo --user secret tool", "sh"},
		{"for secret in a; do b; done", "sh"},
		{"echo <<END\nsecret\nEND", "sh"},
		{"echo a # ; secret", "echo"},
		{"'a secret'", "sh"},
	};
	expect(examples, SONDE_COUNT(examples));
}

static void a_list_of_words_has_no_quoting(void **state)
{
	sonde_text words[] = {
		sonde_text_of("env"), sonde_text_of("A='"), sonde_text_of("/bin/ls"), sonde_text_of("secret")};
	char name[16];
	sonde_draft draft = {name, name + sizeof(name)};

	sonde_program_of_words(&draft, words, SONDE_COUNT(words));
	assert_true(sonde_text_equals(sonde_text_between(name, draft.at), sonde_text_of("ls")));
}

/* As escapeshellarg() quotes it, or in double quotes, or with backslashes. */
static char *add_value(char *end, sonde_random *random)
{
	static const char *const pieces[] = {
		"secret", "secret", " ", ";", "|", "&&", "\n", "'", "\"", "\\", "$", "`", "(", "#", "=", "/", "<<", "-"};
	const char *quote = PICK(random, ((const char *[]){"'", "\"", ""}));

	end = stpcpy(stpcpy(end, quote), "secret");
	for (uint64_t left = sonde_random_next(random) % 8; left > 0; left--) {
		for (const char *c = PICK(random, pieces); *c; c++) {
			if (*quote == '\'' && *c == '\'') {
				end = stpcpy(end, "'\\''");
				continue;
			}
			if (*quote ? *quote == '"' && strchr("\"\\$`", *c) : *c < 'a' || *c == '|') {
				*end++ = '\\';
			}
			*end++ = *c;
		}
	}
	return stpcpy(end, quote);
}

static void no_quoted_value_is_taken_for_the_program(void **state)
{
	static const char *const prefixes[][2] = {{"A=", " "}, {"cd ", " && "}, {"echo ", " | "}, {"export A=", "; "},
		{"env -u ", " "}, {"env A=", " "}, {"sudo -u ", " "}, {"timeout ", " "}, {"2>", " "}, {"< ", " "}};
	sonde_random random = {14};
	int named = 0;

	for (int trial = 0; trial < 20000; trial++) {
		char line[1024], *end = line;
		for (uint64_t left = sonde_random_next(&random) % 4; left > 0; left--) {
			const char *const *prefix = PICK(&random, prefixes);
			end = stpcpy(add_value(stpcpy(end, prefix[0]), &random), prefix[1]);
		}
		end = add_value(stpcpy(end, "tool "), &random);

		const char *name = program_of(line, end - line);
		named += strcmp(name, "tool") == 0;
		if (strcmp(name, "tool") != 0 && strcmp(name, "sh") != 0) {
			fail_msg("%s gives %s", line, name);
		}
	}
	assert_in_range(named, 17000, 20000);
}

static void a_long_line_is_read_only_at_its_start(void **state)
{
	static char line[8192];

	for (size_t length = 4070; length < 4110; length++) {
		memset(line, 's', sizeof(line));
		*stpcpy(line, "A=") = 's';
		*stpcpy(line + length, " tool ") = 's';
		assert_string_equal(program_of(line, sizeof(line)), length + 5 < 4096 ? "tool" : "sh");
	}
}

static void any_jumble_gives_a_plain_name(void **state)
{
	static const char *const pieces[] = {"a", "env", "cd", "-u", "-", "2", " ", " ", "\n", ";", "&", "|", "<", ">", "(",
		")", "'", "\"", "\\", "$", "`", "{", "#", "=", "/", "\xff"};
	sonde_random random = {15};

	for (int trial = 0; trial < 50000; trial++) {
		char line[8192], *end = line;
		for (uint64_t left = sonde_random_next(&random) % (trial % 64 ? 12 : 2700); left > 0; left--) {
			end = stpcpy(end, PICK(&random, pieces));
		}
		const char *name = program_of(line, end - line);
		assert_true(*name);
		assert_int_equal(strspn(name, "abcdefghijklmnopqrstuvwxyz2-{}"), strlen(name));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_line_is_named_by_the_program_that_does_the_work),
		cmocka_unit_test(a_doubt_names_only_the_shell),
		cmocka_unit_test(a_list_of_words_has_no_quoting),
		cmocka_unit_test(no_quoted_value_is_taken_for_the_program),
		cmocka_unit_test(a_long_line_is_read_only_at_its_start),
		cmocka_unit_test(any_jumble_gives_a_plain_name),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
