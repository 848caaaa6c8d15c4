/* Splits SQL into tokens. Any thread; nothing allocates. */
#ifndef SONDE_SQL_LEXER_H
#define SONDE_SQL_LEXER_H

#include "sql.h"

typedef enum {
	/* After these three there is no more. */
	SQL_END,
	SQL_UNSURE, /* servers may differ on where it ends */
	SQL_INVALID, /* no server that reads backslashes this way takes the statement */

	/* Operands, after which a sign is an operator. */
	SQL_STRING,
	SQL_LITERAL,
	SQL_PLACEHOLDER,
	SQL_QUOTED, /* a name in quotes, or what SQLite may take for a string */
	SQL_CLOSE,
	SQL_NAME,
	SQL_NULL,
	/* Keywords that may as well be names. */
	SQL_AGGREGATE,
	SQL_ARRAY,
	SQL_FIELD,
	SQL_HANDLE_VERB, /* of a statement about a savepoint, a cursor or the like */
	SQL_HANDLE_WORD, /* may stand between that verb and the name */
	SQL_IDENTIFIED,
	SQL_KEY,
	SQL_PRAGMA,
	SQL_ROW,
	SQL_VALUES,
	SQL_LAST_OPERAND = SQL_VALUES,

	/* Each stands for its kin too. */
	SQL_AND,
	SQL_AS,
	SQL_BY,
	SQL_DISTINCT,
	SQL_FROM,
	SQL_IN,
	SQL_INTO,
	SQL_IS,
	SQL_JOIN,
	SQL_LIKE,
	SQL_LIMIT,
	SQL_ON,
	SQL_SELECT,
	SQL_SET,
	SQL_THEN,
	SQL_UPDATE,
	SQL_WHERE,

	SQL_COMMA,
	SQL_COMPARISON,
	SQL_DOT,
	SQL_OPEN,
	SQL_SEMICOLON,
	SQL_SIGN,
	SQL_SYMBOL,
} sonde_sql_token;

/* The kinds of byte in a word, a bit each. */
enum {
	SQL_LETTER = 1 << 0,
	SQL_DIGIT = 1 << 1,
	SQL_JOINER = 1 << 2, /* "_" and "$" */
	SQL_HIGH = 1 << 3,
};

typedef struct {
	const char *begin, *at, *end;
	sonde_sql_dialect dialect;
	bool backslashes; /* whether they escape in plain strings */
	bool cut; /* the statement goes on after `end` */

	/* The last token, which reaches to `at`. */
	const char *start;
	bool spaced;
	uint8_t bytes; /* the kinds in a name; 0 if it has bytes that names seldom do */

	const char *first_string;
	const char *first_doubt; /* a string that ends elsewhere if `backslashes` is wrong */
} sonde_sql_lexer;

sonde_sql_token sonde_sql_next(sonde_sql_lexer *lexer);

static inline sonde_text sonde_sql_text(const sonde_sql_lexer *lexer)
{
	return (sonde_text){lexer->start, lexer->at - lexer->start};
}

/* 0 past the end. */
static inline unsigned char sonde_sql_peek(const sonde_sql_lexer *lexer, size_t ahead)
{
	return (size_t) (lexer->end - lexer->at) > ahead ? lexer->at[ahead] : 0;
}

#endif
