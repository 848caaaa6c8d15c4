/* A place in a statement, and the token before it. Any thread. */
#ifndef SONDE_SQL_CURSOR_H
#define SONDE_SQL_CURSOR_H

#include "sql_dialect.h"
#include "sql_words.h"

typedef struct {
	const char *begin, *at, *end;
	sonde_sql_dialect dialect;
	bool backslashes; /* whether they escape in plain strings */
	bool ansi_quotes; /* MySQL's mode in which double quotes hold names */
	bool cut; /* the statement goes on after `end` */

	/* The last token, which reaches to `at`. */
	const char *start;
	bool spaced;
	uint8_t bytes; /* the kinds in a name; 0 if it has bytes that names seldom do */

	const char *first_string;
	const char *first_doubt; /* a string that ends elsewhere if `backslashes` is wrong */
	const char *first_halved; /* one that ends elsewhere if a backslash is half of a character */
} sonde_sql_lexer;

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
