#include "recording/dsn.h"
#include "recording/random.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

typedef const char *example[2];

static const char *string_of(sonde_text text)
{
	static char string[SONDE_TARGET_MAX + 1];

	assert_in_range(text.length, 0, SONDE_TARGET_MAX);
	snprintf(string, sizeof(string), "%.*s", (int) text.length, text.bytes);
	return string;
}

static const char *mysql(const char *source)
{
	char buffer[SONDE_TARGET_MAX];
	return string_of(sonde_dsn_mysql(sonde_text_of(source), sonde_text_of("/run/default.sock"), buffer));
}

static const char *postgresql(const char *source)
{
	char buffer[SONDE_TARGET_MAX];
	return string_of(sonde_dsn_postgresql(sonde_text_of(source), false, buffer));
}

static const char *pdo_postgresql(const char *source)
{
	char buffer[SONDE_TARGET_MAX];
	return string_of(sonde_dsn_postgresql(sonde_text_of(source), true, buffer));
}

static const char *sqlite(const char *source)
{
	char buffer[SONDE_TARGET_MAX];
	return string_of(sonde_dsn_sqlite(sonde_text_of(source), buffer));
}

#define EXPECT(target_of, ...) \
	do { \
		static const example examples[] = {__VA_ARGS__}; \
		for (size_t i = 0; i < SONDE_COUNT(examples); i++) { \
			assert_string_equal(target_of(examples[i][0]), examples[i][1]); \
		} \
	} while (0)

static void mysql_has_a_host_or_a_socket(void **state)
{
	EXPECT(mysql, {"host=db.example;dbname=shop", "db.example:3306"}, {"port=3307; host=db", "db:3307"},
		{"host=db:3308;port=1", "db:3308"}, {"host=::1", "[::1]:3306"}, {"host=[::1]:3307", "[::1]:3307"},
		{"", "/run/default.sock"}, {"host=LocalHost;port=3307", "/run/default.sock"},
		{"unix_socket=/run/a.sock", "/run/a.sock"}, {"host=db;password=a;;host=hush", "db:3306"},
		{"host=db,password=hush", ""}, {"host=ann:hush@db", ""}, {"host=db;port=hush", ""});
}

static void postgresql_has_keywords_or_a_uri(void **state)
{
	EXPECT(postgresql, {"host=db", "db:5432"}, {" port = '5433' hostaddr=10.0.0.1", "10.0.0.1:5433"},
		{"host=a,b port=1,2", "a,b:1,2"}, {"host=/run/postgresql/", "/run/postgresql/.s.PGSQL.5432"},
		{"host=db password='a\\' host=hush'", "db:5432"}, {"host=db password=a;host=hush", "db:5432"},
		{"postgresql://ann:hush@db:5433/shop?sslmode=require", "db:5433"}, {"postgres://[::1]", "[::1]:5432"},
		{"postgres:///shop?host=db&port=1", "db:1"}, {"postgres://ann:hush@hush@db", ""},
		{"postgres://ann:123/hush@db", ""}, {"service=shop", ""}, {"dbname=shop", ""}, {"hush", ""});
	EXPECT(pdo_postgresql, {"host=db;port=5433;password=hush", "db:5433"});
}

static void sqlite_has_a_base_name(void **state)
{
	EXPECT(sqlite, {":memory:", ""}, {"", ""}, {"/srv/hush/shop.db", "shop.db"}, {"file:a.db?key=hush/x", "a.db"},
		{"file::memory:?cache=shared", ""}, {"tenant-18274.db", "tenant-{id}.db"}, {"Ann Lee.db", "{hidden}"});
}

static void add(char **at, const char *text)
{
	*at = stpcpy(*at, text);
}

/* The password looks like further options, and is escaped as each form asks. */
static void a_password_never_changes_the_target(void **state)
{
	static const char *const pieces[] = {"host=", "port=", "hush", "1", ";", " ", "'", "\\", "@", "/", "?", ":", "&"};
	sonde_random random = {14};

	for (int round = 0; round < 20000; round++) {
		char password[64], doubled[256], quoted[256], encoded[256];
		char *at = password, *to_doubled = doubled, *to_quoted = quoted, *to_encoded = encoded;

		for (int i = 0; i < 8; i++) {
			add(&at, pieces[sonde_random_next(&random) % SONDE_COUNT(pieces)]);
		}
		add(&to_doubled, "host=db;password=");
		add(&to_quoted, "host=db password='");
		add(&to_encoded, "postgres://ann:");
		for (at = password; *at; at++) {
			to_doubled += sprintf(to_doubled, *at == ';' ? ";%c" : "%c", *at);
			to_quoted += sprintf(to_quoted, strchr("'\\", *at) ? "\\%c" : "%c", *at);
			to_encoded += sprintf(to_encoded, strchr("@/?", *at) ? "%%%02X" : "%c", *at);
		}
		add(&to_quoted, "'");
		add(&to_encoded, "@db");
		assert_string_equal(mysql(doubled), "db:3306");
		assert_string_equal(postgresql(quoted), "db:5432");
		assert_string_equal(pdo_postgresql(quoted), "db:5432");
		assert_string_equal(postgresql(encoded), "db:5432");

		snprintf(encoded, sizeof(encoded), "postgres://ann:%s@db", password);
		assert_true(!*postgresql(encoded) || strcmp(postgresql(encoded), "db:5432") == 0);
	}
}

static void a_long_host_is_cut(void **state)
{
	char source[4 * SONDE_TARGET_MAX] = "host=";

	memset(source + 5, 'x', sizeof(source) - 6);
	assert_int_equal(strlen(mysql(source)), SONDE_TARGET_MAX);
	assert_int_equal(strlen(postgresql(source)), SONDE_TARGET_MAX);
}

int main(void)
{
	static const char *const variables[] = {"PGHOST", "PGHOSTADDR", "PGPORT", "PGSERVICE"};
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mysql_has_a_host_or_a_socket),
		cmocka_unit_test(postgresql_has_keywords_or_a_uri),
		cmocka_unit_test(sqlite_has_a_base_name),
		cmocka_unit_test(a_password_never_changes_the_target),
		cmocka_unit_test(a_long_host_is_cut),
	};

	for (size_t i = 0; i < SONDE_COUNT(variables); i++) {
		unsetenv(variables[i]);
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
