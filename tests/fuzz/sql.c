/* A libFuzzer target for the SQL normaliser: any bytes as a statement, as a list's items, and as values. */
#include <stdio.h>
#include <stdlib.h>

#include "recording/sql.h"
#include "recording/sql_names.h"

/* Each "?" takes a part of the input. */
#define TEMPLATE "UPDATE t SET a = ?, b = ? WHERE c IN (?) AND d = ?"

static void require(bool holds, const char *what, sonde_text shape)
{
	if (!holds) {
		fprintf(stderr, "%s: %.*s\n", what, (int) shape.length, shape.bytes);
		abort();
	}
}

static sonde_text normalize(sonde_text statement, sonde_sql_dialect dialect)
{
	static char buffer[SONDE_STRING_MAX];
	sonde_text shape = sonde_sql_normalize(statement, dialect, buffer);

	require(shape.length <= SONDE_STRING_MAX && sonde_sql_is_utf8(shape), "Not text", shape);
	for (size_t i = 0; i < shape.length; i++) {
		unsigned char c = shape.bytes[i];
		require(c >= ' ' && c != 0x7f && c != '\'' && c != '\\', "Part of a string", shape);
	}
	return shape;
}

static void as_items(sonde_text input, sonde_sql_dialect dialect, const char *head)
{
	size_t length = strlen(head) + (SONDE_SQL_READ_MAX / input.length + 1) * input.length;
	char *statement = malloc(length);

	for (char *at = stpcpy(statement, head); at < statement + length;) {
		at = mempcpy(at, input.bytes, input.length);
	}
	normalize((sonde_text){statement, length}, dialect);
	free(statement);
}

/* As a server in this mode wants it. A byte from 0x81 on may start a character of two. */
static char *add_string(char *at, sonde_text value, char quote, bool backslashes, bool double_byte)
{
	*at++ = quote;
	for (const char *c = value.bytes, *end = c + value.length; c < end; c++) {
		if (double_byte && (unsigned char) *c > 0x80) {
			if (c + 1 == end || (unsigned char) c[1] < 0x40) {
				continue;
			}
			*at++ = *c++;
		} else if (*c == quote || (*c == '\\' && backslashes)) {
			*at++ = backslashes ? '\\' : quote;
		}
		*at++ = *c;
	}
	*at++ = quote;
	return at;
}

/* The shape must be the template, or a start of it. */
static void as_values(sonde_text input, sonde_sql_dialect dialect, unsigned mode)
{
	char *statement = malloc(sizeof(TEMPLATE) + 2 * input.length + 8), *at = statement;
	bool backslashes = (mode & 1) && dialect != SONDE_SQL_SQLITE;
	size_t part = input.length / 4;

	for (const char *c = TEMPLATE; *c; c++) {
		if (*c == '?') {
			char quote = dialect == SONDE_SQL_MYSQL && (mode & 4) && c[1] ? '"' : '\'';
			at = add_string(at, (sonde_text){input.bytes, part}, quote, backslashes, mode & 2);
			input.bytes += part;
		} else {
			*at++ = *c;
		}
	}
	sonde_text shape = normalize(sonde_text_between(statement, at), dialect);
	bool cut = shape.length >= 4 && memcmp(shape.bytes + shape.length - 4, " ...", 4) == 0;
	require(
		cut ? strncmp(shape.bytes, TEMPLATE, shape.length - 4) == 0 : sonde_text_equals(shape, sonde_text_of(TEMPLATE)),
		"Part of a value", shape);
	free(statement);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2) {
		return 0;
	}
	sonde_sql_dialect dialect = data[0] % 4;
	unsigned mode = data[0] / 4;
	sonde_text input = {(const char *) data + 1, size - 1};

	normalize(input, dialect);
	as_values(input, dialect, mode);
	/* Seldom, since it is slow. */
	if (mode >= 62) {
		as_items(input, dialect, mode % 2 ? "SELECT a IN (" : "INSERT INTO t VALUES ");
	}
	return 0;
}
