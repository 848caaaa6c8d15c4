#include "recording/sql.h"
#include "recording/random.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Examples leave out the fields that they do not need. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define MY (1 << SONDE_SQL_MYSQL)
#define PG (1 << SONDE_SQL_POSTGRESQL)
#define LITE (1 << SONDE_SQL_SQLITE)
#define OTHER (1 << SONDE_SQL_OTHER)
#define ALL (MY | PG | LITE | OTHER)
#define TRIALS 30000
typedef struct {
	unsigned dialects;
	const char *statement, *shape; /* NULL if it stays as it is */
} example;

static const char *shape_of(sonde_text statement, sonde_sql_dialect dialect)
{
	static char text[SONDE_STRING_MAX + 1];
	char buffer[SONDE_STRING_MAX];
	sonde_text shape = sonde_sql_normalize(statement, dialect, buffer);

	assert_true(shape.length <= SONDE_STRING_MAX);
	*(char *) mempcpy(text, shape.bytes, shape.length) = 0;
	return text;
}

static void check(const example *examples, size_t count)
{
	int wrong = 0;

	for (const example *e = examples; e < examples + count; e++) {
		for (int dialect = 0; dialect <= SONDE_SQL_OTHER; dialect++) {
			const char *shape = shape_of(sonde_text_of(e->statement), dialect);
			if ((e->dialects & 1 << dialect) && strcmp(shape, e->shape ? e->shape : e->statement) != 0) {
				print_error("In dialect %d, %.200s\n  gives %s\n", dialect, e->statement, shape);
				wrong++;
			}
		}
	}
	assert_int_equal(wrong, 0);
}

#define CHECK(...) check((const example[]){__VA_ARGS__}, SONDE_COUNT(((const example[]){__VA_ARGS__})))

static void values_go(void **state)
{
	CHECK({ALL, "SELECT meta_value FROM wp_postmeta WHERE post_id = 17",
			  "SELECT meta_value FROM wp_postmeta WHERE post_id = ?"},
		{ALL, "", ""}, {ALL, " \n select\t*\r\n  from T where a='it''s' ", "select * from T where a=?"},
		{ALL, "SELECT -1, +2.5, - 3, .5, 1e-7, 1.E+3, 0xFF, 0b01, 1_000", "SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?"},
		{ALL, "SELECT a - 1, a -1, value - 1, (a) + -2 LIMIT -1", "SELECT a - ?, a -?, value - ?, (a) + ? LIMIT ?"},
		{ALL, "SELECT x'ff', B'01', N'a', _utf8mb4'a', U&'a', DATE'2020-01-01'", "SELECT ?, ?, ?, ?, ?, DATE?"},
		{ALL, "UPDATE t SET a = TRUE, b = null WHERE c IS NOT NULL", "UPDATE t SET a = ?, b = ? WHERE c IS NOT NULL"},
		{ALL, "SELECT ?, ?12, :name, :1, $1, a::text", "SELECT ?, ?, ?, ?, ?, a::text"},
		{LITE, "SELECT @a, $a", "SELECT ?, ?"}, {MY, "SELECT @a := @@version"},
		{MY | OTHER, "SELECT \"a\" FROM t", "SELECT ? FROM t"}, {MY, "SELECT \\N, 5--3", "SELECT ?, ?-?"},
		{PG, "SELECT $$a'b$$, $x$ $$ $y$ $x$, a$b$c, E'a\\'b', a #> b", "SELECT ?, ?, a$b$c, ?, a #> b"},
		{ALL, "CREATE USER u IDENTIFIED BY hunter", "CREATE USER u IDENTIFIED ..."}, {ALL, "SELECT identified FROM t"},
		{LITE, "PRAGMA key = hunter", "PRAGMA key ..."});
}

static void values_without_single_quotes_go(void **state)
{
	CHECK({ALL, "GRANT SELECT ON t TO u IDENTIFIED BY hunter", "GRANT SELECT ON t TO u IDENTIFIED ..."},
		{PG, "ALTER USER u PASSWORD \"hunter\"", "ALTER USER u PASSWORD ..."},
		{ALL, "ALTER USER u PASSWORD hunter", "ALTER USER u PASSWORD ..."},
		{ALL, "ALTER USER u PASSWORD 'hunter' LOGIN", "ALTER USER u PASSWORD ? LOGIN"},
		{ALL, "CREATE TABLE u (password text); SELECT password p, copy FROM u; SELECT u.key FROM u"},
		{PG, "SET LOCAL app.name TO \"hunter\"", "SET LOCAL app.name ..."},
		{PG, "SET app.user.name = hunter", "SET app.user.name ..."},
		{PG, "SET app.name = 'hunter'", "SET app.name = ?"},
		{PG, "COPY t FROM stdin;\n1\thunter\n", "COPY t FROM stdin; ..."}, {PG, "COPY t FROM stdin;"},
		{LITE, "PRAGMA main.key = hunter", "PRAGMA main.key ..."},
		{LITE, "PRAGMA textrekey = hunter", "PRAGMA textrekey ..."},
		{LITE, "ATTACH 'a' AS b KEY hunter", "ATTACH ? AS b KEY ..."},
		{LITE, "VACUUM INTO \"hunter\"", "VACUUM INTO ..."});
}

static void comments_go(void **state)
{
	CHECK({ALL, "/* it's */ SELECT/**/a -- it's\nFROM t -- end", "SELECT a FROM t"},
		{MY, "SELECT a # it's\rstill\nFROM t", "SELECT a FROM t"}, {PG, "SELECT a --it's\rFROM t", "SELECT a FROM t"},
		{PG, "SELECT /* a /* b */ c */ d", "SELECT d"}, {ALL & ~PG, "SELECT /* a /* b */ c */ d", "SELECT ..."},
		{MY | LITE, "/* /api/* */ SELECT a", "SELECT a"}, {MY, "SELECT /*!50000 STRAIGHT_JOIN */ a", "SELECT a"},
		{MY | OTHER, "SELECT /*! 'a*/ b' */ c, 'd'", "SELECT ..."}, {ALL, "SELECT a /* b", "SELECT a ..."},
		{MY | OTHER, "SELECT a --b", "SELECT a ..."}, {LITE | OTHER, "SELECT a # b", "SELECT a ..."});
}

static void doubt_drops_the_rest(void **state)
{
	CHECK({MY, "SELECT 'it\\'s', 'Bob\\'s and Al\\'s' FROM t", "SELECT ?, ? FROM t"},
		{PG | LITE, "SELECT 'C:\\', ' a ' FROM t", "SELECT ?, ? FROM t"}, {MY, "SELECT 'James\\' car", "SELECT ..."},
		{PG, "SELECT 'C:\\', ' a", "SELECT ..."}, {ALL, "SELECT 'C:\\\\' FROM t", "SELECT ? FROM t"},
		{MY | PG | OTHER, "SELECT 1, 'a\\', ' b -- '", "SELECT ?, ..."},
		{MY | OTHER, "SELECT '\x95\\', ' b ', '\x95\\'", "SELECT ..."}, {MY, "SELECT `\x95``, ' ` b '", "SELECT ..."},
		{ALL, "SELECT a, 'b", "SELECT a, ..."},
		{ALL, "SELECT a WHERE b = 'James' car' AND c = ' d '", "SELECT a WHERE b = ..."},
		{ALL, "SELECT a = 'the boys' secret isn't out'", "SELECT a = ..."},
		{ALL, "SELECT a = 'the boys' secret plans' fate'", "SELECT a = ..."},
		{ALL, "SELECT 'the 'best' car'", "SELECT ? ..."}, {PG, "SELECT E'a'\n'\\' b', '\\'", "SELECT ..."},
		{OTHER, "SELECT q'[it's]', $$a$$", "SELECT ..."}, {ALL & ~LITE, "SELECT $a$ b", "SELECT ..."},
		{ALL, "SELECT caf\xc3\xa9, '\xff', caf\xe9 b", "SELECT caf\xc3\xa9, ?, ..."}, {ALL, "\x1b[0m", "..."});
	assert_string_equal(shape_of((sonde_text){"SELECT '\0', a\0b", 15}, SONDE_SQL_MYSQL), "SELECT ?, a ...");
}

static void double_quotes_stay_around_names(void **state)
{
	CHECK({PG | LITE,
			  "select \"id\", \"a\" as \"b\", sum(\"n\") from \"users\" where \"users\".\"id\" = ? and "
			  "(\"gone\" is null or \"k\" not in (?)) order by \"name\" asc, \"id\" desc"},
		{PG | LITE, "insert into \"t\" (\"a\", \"b\") values (?, ?)"},
		{PG | LITE, "update \"t\" set \"n\" = \"n\" + ?, \"b\" = ? where \"id\" = ?"},
		{PG | LITE, "SELECT t0.\"order\" FROM t t0 WHERE \"group\" = ?"}, {LITE, "SELECT [a], `b` FROM [c d]"},
		{PG | LITE, "select * from \"t\" where a = \"x\" or b in (\"x\", \"y\") or c like \"x\"",
			"select * from \"t\" where a = ? or b in (?) or c like ?"},
		{PG | LITE, "INSERT INTO \"t\" VALUES (\"x\", \"y\")", "INSERT INTO \"t\" VALUES (?, ?)"},
		{LITE, "SELECT \"x\", \"y\" FROM t WHERE \"z\" = 1", "SELECT ?, ? FROM t WHERE ? = ?"},
		{LITE, "select \"x\" as k, f(\"x\") from \"t\" where \"x\" = a and b between \"x\" and \"y\"",
			"select ? as k, f(?) from \"t\" where ? = a and b between ? and ?"},
		{LITE, "SELECT a IS DISTINCT FROM \"x\", trim(a FROM \"x\")", "SELECT a IS DISTINCT FROM ?, trim(a FROM ?)"},
		{PG, "DROP ROLE \"al@example.org\"", "DROP ROLE ?"});
}

/* Drupal writes all its statements so. */
static void a_table_in_double_quotes_shows_mysql_to_be_in_ansi_mode(void **state)
{
	CHECK({MY, "SELECT \"cid\", \"data\" FROM \"cache_config\" WHERE \"cid\" IN ( ? ) ORDER BY \"cid\""},
		{MY, "SELECT COUNT(*) AS \"n\" FROM (SELECT \"b\".\"nid\" FROM \"node\" \"b\") \"subquery\""},
		{MY, "INSERT INTO \"t\" (\"a\") VALUES (?)"}, {MY, "UPDATE \"t\" SET \"a\"=?"}, {MY, "DELETE FROM \"t\""},
		{MY, "SELECT \"a b\" FROM \"t\" WHERE a = \"x\" AND b IN (\"x\")",
			"SELECT ? FROM \"t\" WHERE a = ? AND b IN (?)"},
		{MY, "SELECT \"x\", TRIM(BOTH FROM \"x\") FROM t", "SELECT ?, TRIM(BOTH FROM ?) FROM t"},
		{MY, "SET @a = TRIM(BOTH FROM \"x\")", "SET @a = TRIM(BOTH FROM ?)"},
		{MY, "SELECT a FROM t FOR SYSTEM_TIME FROM \"x\" TO \"x\"", "SELECT a FROM t FOR SYSTEM_TIME FROM ? TO ?"},
		{MY, "REVOKE SELECT ON t FROM \"x\"", "REVOKE SELECT ON t FROM ?"},
		{MY, "PREPARE s FROM \"x\"", "PREPARE ? FROM ?"});
}

static void generated_names_fold(void **state)
{
	CHECK({ALL, "SELECT wp_17_posts.ID FROM wp_17_posts, db.orders_2024_03 JOIN tmp_9f3a1c JOIN shard12, log20240301",
			  "SELECT wp_?_posts.ID FROM wp_?_posts, db.orders_?_? JOIN tmp_? JOIN shard?, log?"},
		{MY, "DROP TABLE `t_550e8400-e29b-41d4-abcd-446655440000`, 2fa_codes", "DROP TABLE `t_?-?-?-?-?`, 2fa_codes"},
		{ALL, "DROP TABLE tmp_xKqPzRvWnTbYhGdLmJsC, tmp_x7k2p9q", "DROP TABLE tmp_?, tmp_?"},
		{ALL, "SET search_path TO tenant_12", "SET search_path TO tenant_?"},
		{ALL, "SELECT md5(t0.a), sha256(c10_.address_2) AS sclr_12 FROM oauth2_i18n t0, c c10_ ORDER BY sclr_12"},
		{ALL, "SET NAMES utf8mb4"}, {ALL, "SAVEPOINT trans2; SELECT a", "SAVEPOINT ?; SELECT a"},
		{ALL, "ROLLBACK TO SAVEPOINT qzx", "ROLLBACK TO SAVEPOINT ?"}, {ALL, "ROLLBACK; SELECT a"},
		{ALL, "DEALLOCATE PREPARE qzx", "DEALLOCATE PREPARE ?"},
		{ALL, "FETCH FORWARD 10 FROM qzx", "FETCH FORWARD ? FROM ?"},
		{ALL, "DECLARE qzx CURSOR FOR SELECT close FROM t", "DECLARE ? CURSOR FOR SELECT close FROM t"});
}

static char *repeat(const char *head, const char *item, size_t count, const char *tail)
{
	char *text = malloc(strlen(head) + (strlen(item) + 2) * count + strlen(tail) + 1), *at = stpcpy(text, head);

	for (size_t i = 0; i < count; i++) {
		at = stpcpy(stpcpy(at, i > 0 ? ", " : ""), item);
	}
	stpcpy(at, tail);
	return text;
}

static void lists_of_any_length_have_one_shape(void **state)
{
	static const struct {
		unsigned dialects;
		const char *head, *item, *tail, *shape;
	} lists[] = {
		{ALL, "SELECT a WHERE b IN (", "-17", ")", "SELECT a WHERE b IN (?)"},
		{ALL, "SELECT (a IN ( ", "'x)'", " )) AND b IN ('y', 2) LIMIT 1", "SELECT (a IN ( ? )) AND b IN (?) LIMIT ?"},
		{ALL, "SELECT (a, b) IN (", "(1, f('x'))", ");", "SELECT (a, b) IN ((?, f(?)));"},
		{ALL, "ORDER BY FIELD(id, ", ":p", ")", "ORDER BY FIELD(id, ?)"},
		{PG, "SELECT ARRAY[", "[$1::int, $2::int]", "] FROM t", "SELECT ARRAY[[?::int]] FROM t"},
		{ALL, "INSERT INTO t (a, b) VALUES ", "(1, NULL)", "", "INSERT INTO t (a, b) VALUES (?, ?)"},
		{MY, "INSERT t VALUES ", "('it\\'s', NOW())", " ON DUPLICATE KEY UPDATE a = VALUES(a), b = 'x'",
			"INSERT t VALUES (?, NOW()) ON DUPLICATE KEY UPDATE a = VALUES(a), b = ?"},
		{ALL, "SELECT * FROM (VALUES ", "ROW(1, 'x')", ") v", "SELECT * FROM (VALUES ROW(?, ?)) v"},
	};
	static const size_t counts[] = {1, 2, 3, 1000, 40000};

	for (size_t i = 0; i < SONDE_COUNT(lists); i++) {
		/* Each shift moves the place where reading stops within an item. */
		for (size_t shift = 0; shift < 24; shift++) {
			char head[128], tail[128];
			snprintf(head, sizeof(head), "%*s%s", (int) shift, "", lists[i].head);
			snprintf(tail, sizeof(tail), "%s%*s", lists[i].tail, (int) shift, "");
			for (size_t j = 0; j < SONDE_COUNT(counts); j++) {
				char *statement = repeat(head, lists[i].item, counts[j], tail);
				CHECK({lists[i].dialects & (counts[j] > 1000 ? ~OTHER : ALL), statement, lists[i].shape});
				free(statement);
			}
		}
	}
	CHECK({ALL, "SELECT a WHERE (b = 1 AND c IN (2, 3)) OR (b = 4 AND c IN (5)) or (b = 6 AND c IN (7)) LIMIT 1",
			  "SELECT a WHERE (b = ? AND c IN (?)) LIMIT ?"},
		{ALL, "SELECT (a=1 OR a=2), a=3 WHERE b=1 OR c=2 OR c=3 OR c=4+d",
			"SELECT (a=?), a=? WHERE b=? OR c=? OR c=?+d"});
	CHECK({ALL, "INSERT INTO t VALUES (1, 2),(DEFAULT, f(3)), (4,5)", "INSERT INTO t VALUES (?, ?)"},
		{ALL, "SELECT substr(a, 1, 2), b IN (SELECT 1, 2) LIMIT 1, 2",
			"SELECT substr(a, ?, ?), b IN (SELECT ?, ?) LIMIT ?, ?"});
}

static void an_end_that_cannot_be_read_is_dropped(void **state)
{
	char *statement = repeat("SELECT a IN (", "') b ('", 40000, ") -- it's");

	CHECK({ALL, statement, "SELECT a IN (? ..."});
	free(statement);
}

static void long_column_lists_leave_room(void **state)
{
	static const char *const ends[] = {", a FROM t WHERE b = 1", ", z FROM t WHERE b = 1", ", a FROM t WHERE c = 1"};
	char shapes[SONDE_COUNT(ends)][SONDE_STRING_MAX + 1];

	for (size_t i = 0; i < SONDE_COUNT(ends); i++) {
		char *statement = repeat("SELECT ", "t0.some_column AS some_column_1", 200, ends[i]);
		stpcpy(shapes[i], shape_of(sonde_text_of(statement), SONDE_SQL_MYSQL));
		free(statement);
	}
	assert_non_null(strstr(shapes[0], "AS some_column_1, {198 more #"));
	assert_non_null(strstr(shapes[0], "} FROM t WHERE b = ?"));
	assert_string_not_equal(shapes[0], shapes[1]);
	assert_non_null(strstr(shapes[2], "} FROM t WHERE c = ?"));

	char *update = repeat("UPDATE t SET ", "some_column = 'x'", 200, " WHERE id = 1");
	assert_non_null(strstr(shape_of(sonde_text_of(update), SONDE_SQL_MYSQL), "} WHERE id = ?"));
	free(update);
}

/* Reading the middle would fault. */
static void most_of_a_huge_statement_is_not_read(void **state)
{
	const size_t length = 50 << 20, edge = SONDE_SQL_READ_MAX;
	char *text = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	static const char *const heads[] = {"SELECT '", "SELECT /*", "SELECT ", "SELECT $a$", "SELECT a IN (1, \""};

	assert_int_equal(mprotect(text + edge, length - 2 * edge, PROT_NONE), 0);
	for (size_t i = 0; i < SONDE_COUNT(heads) * 4; i++) {
		memset(text, 'z', edge);
		memset(text + length - edge, 'z', edge);
		memcpy(text, heads[i / 4], strlen(heads[i / 4]));
		const char *shape = shape_of((sonde_text){text, length}, i % 4);
		assert_string_equal(shape + strlen(shape) - 4, " ...");
		assert_null(strchr(shape, 'z'));
	}
	munmap(text, length);
}

typedef struct {
	sonde_sql_dialect dialect;
	bool backslashes, double_byte;
} server;

/* Only values have "zq" or a digit. Written as that server's own escaping function would. */
static char *add_string(char *at, sonde_random *random, server to, char quote)
{
	static const char *const pieces[] = {"zq", " zq ", "7", "'", "\"", "`", "\\", "\\", "--", "-- ", "#", "/*", "*/",
		"\n", "\r", "$$", "$a$", ")", "(", ",", ";", "]", "[", "\xc3\xa9", "\x95\\", "\x95`", "\xff ", "\xe2\x82 ",
		" = ", "\\N", " FROM "};

	*at++ = quote;
	for (size_t count = sonde_random_next(random) % 6; count > 0; count--) {
		const char *piece = PICK(random, pieces);
		for (const char *c = piece; *c; c++) {
			bool trails = to.double_byte && c > piece && c[-1] == '\x95';
			if (*c == quote) {
				*at++ = to.backslashes && sonde_random_next(random) % 4 ? '\\' : quote;
			} else if (*c == '\\' && to.backslashes && !trails) {
				*at++ = '\\';
			}
			*at++ = *c;
		}
	}
	*at++ = quote;
	return at;
}

static char *add_value(char *at, sonde_random *random, server to)
{
	static const char *const numbers[] = {"7", "-7.7e-7", "0x7f", "x'77'", ".7", "7 /* zq ' */", "7 -- zq \"'\n",
		"b'1011'", "0b1011", "X'7A71'", "7/*zq\xff*/"};
	static const char *const nests[] = {"7 /* zq /* ' */ zq */", "/*/* zq */ zq /* \" */ zq */7"};
	bool postgresql = to.dialect == SONDE_SQL_POSTGRESQL;

	switch (sonde_random_next(random) % 7) {
		case 3:
			return stpcpy(at, postgresql ? PICK(random, nests) : PICK(random, numbers));
		case 0:
			return stpcpy(at, PICK(random, numbers));
		case 1:
			to.backslashes |= postgresql;
			return add_string(stpcpy(at, postgresql ? "E" : "N"), random, to, '\'');
		case 2:
			return postgresql ? stpcpy(add_string(stpcpy(at, "$t$"), random, to, ' '), "$t$")
							  : add_string(at, random, to, '"');
		default:
			return add_string(at, random, to, '\'');
	}
}

static const char *const templates[] = {"SELECT a FROM t WHERE b = ? AND c IN (?) OR d LIKE ? ORDER BY e",
	"INSERT INTO t (a, b, c) VALUES (?, ?, ?)", "UPDATE t SET a=?,b=? WHERE c<>?AND d=?"};

static sonde_text fill(char *statement, const char *template, sonde_random *random, server to)
{
	char *at = statement;

	for (const char *c = template; *c; c++) {
		at = *c == '?' ? add_value(at, random, to) : mempcpy(at, c, 1);
	}
	return (sonde_text){statement, at - statement};
}

static const char *shape_without_values(sonde_text statement, sonde_sql_dialect dialect)
{
	const char *shape = shape_of(statement, dialect);

	if (strstr(shape, "zq") || strpbrk(shape, "0123456789")) {
		fail_msg("In dialect %d, %.*s gives %s", dialect, (int) statement.length, statement.bytes, shape);
	}
	return shape;
}

static void no_value_stays_in_any_mode(void **state)
{
	static const server servers[] = {{SONDE_SQL_MYSQL, true}, {SONDE_SQL_MYSQL, false}, {SONDE_SQL_MYSQL, true, true},
		{SONDE_SQL_POSTGRESQL, false}, {SONDE_SQL_POSTGRESQL, true}, {SONDE_SQL_POSTGRESQL, false, true},
		{SONDE_SQL_POSTGRESQL, true, true}, {SONDE_SQL_SQLITE, false}};
	sonde_random random = {14};
	size_t whole = 0;

	for (size_t trial = 0; trial < TRIALS * SONDE_COUNT(servers); trial++) {
		server to = servers[trial % SONDE_COUNT(servers)];
		const char *template = PICK(&random, templates);
		char buffer[1024];
		sonde_text statement = fill(buffer, template, &random, to);

		shape_without_values(statement, SONDE_SQL_OTHER);
		whole += strcmp(shape_without_values(statement, to.dialect), template) == 0;
	}
	/* Dropping everything would be safe too. A third of the templates has a word against a value. */
	assert_true(whole > TRIALS * SONDE_COUNT(servers) * 2 / 5);
}

/* Its last string, name or comment may then have no end. */
static void no_value_stays_in_a_statement_cut_anywhere(void **state)
{
	static const server servers[] = {{SONDE_SQL_MYSQL, true}, {SONDE_SQL_POSTGRESQL, false}, {SONDE_SQL_SQLITE, false}};
	sonde_random random = {14};

	for (size_t trial = 0; trial < TRIALS / 5; trial++) {
		server to = servers[trial % SONDE_COUNT(servers)];
		char buffer[1024];
		for (sonde_text start = fill(buffer, PICK(&random, templates), &random, to); start.length > 0; start.length--) {
			shape_without_values(start, to.dialect);
			shape_without_values(start, SONDE_SQL_OTHER);
		}
	}
}

/* In either, an escaped quote often follows a byte that could start a character of two. */
static void text_and_compressed_values_seldom_split_a_shape(void **state)
{
	static const char shape[] = "REPLACE INTO `cache` (k, v, expiry) VALUES (?, ?, ?)";
	const size_t trials = 1000;
	sonde_random random = {14};
	size_t whole = 0;

	CHECK({MY, "UPDATE t SET a = 'Jos\xc3\xa9\\'s #1', `b` = 'l\\'\xc3\xa9t\xc3\xa9\\'' WHERE c = 'd'",
		"UPDATE t SET a = ?, `b` = ? WHERE c = ?"});
	for (size_t trial = 0; trial < trials; trial++) {
		char statement[8192], *at = stpcpy(statement, "REPLACE INTO `cache` (k, v, expiry) VALUES ('k', '");
		for (size_t i = 0; i < 4000; i++) {
			char c = (char) sonde_random_next(&random);
			*at = '\\';
			at += strchr("'\"\\\n\r\x1a", c) != NULL;
			*at++ = (char) (c == '\n' ? 'n' : c == '\r' ? 'r' : c == 0 ? '0' : c);
		}
		stpcpy(at, "', '20240301')");
		whole += strcmp(shape_of(sonde_text_of(statement), SONDE_SQL_MYSQL), shape) == 0;
	}
	assert_true(whole > trials * 9 / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_go),
		cmocka_unit_test(values_without_single_quotes_go),
		cmocka_unit_test(comments_go),
		cmocka_unit_test(doubt_drops_the_rest),
		cmocka_unit_test(double_quotes_stay_around_names),
		cmocka_unit_test(a_table_in_double_quotes_shows_mysql_to_be_in_ansi_mode),
		cmocka_unit_test(generated_names_fold),
		cmocka_unit_test(lists_of_any_length_have_one_shape),
		cmocka_unit_test(an_end_that_cannot_be_read_is_dropped),
		cmocka_unit_test(long_column_lists_leave_room),
		cmocka_unit_test(most_of_a_huge_statement_is_not_read),
		cmocka_unit_test(no_value_stays_in_any_mode),
		cmocka_unit_test(no_value_stays_in_a_statement_cut_anywhere),
		cmocka_unit_test(text_and_compressed_values_seldom_split_a_shape),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
