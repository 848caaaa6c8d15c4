/* Splits SQL into tokens. Any thread; nothing allocates. */
#ifndef SONDE_SQL_LEXER_H
#define SONDE_SQL_LEXER_H

#include "sql_cursor.h"

sonde_sql_token sonde_sql_next(sonde_sql_lexer *lexer);
/* The rarer tokens, from `start`. */
sonde_sql_token sonde_sql_read_other(sonde_sql_lexer *lexer);
/* A word before a quote may be a string's prefix. Otherwise SQL_NAME. */
sonde_sql_token sonde_sql_read_prefixed(sonde_sql_lexer *lexer);

/* sonde_sql_next(), for the one loop that most tokens pass through. */
static inline __attribute__((always_inline)) sonde_sql_token sonde_sql_next_inline(sonde_sql_lexer *lexer)
{
	const char *at = lexer->at, *end = lexer->end;

	for (lexer->spaced = false; at < end; lexer->spaced = true) {
		sonde_sql_token token = sonde_sql_first_bytes[(unsigned char) *at];
		if (token == SQL_SPACE) {
			at++;
			continue;
		}
		const char *start = lexer->start = at;
		if (token == SQL_NAME) {
			uint8_t bytes = lexer->bytes = sonde_sql_skip_name(&at, end);
			lexer->at = at;
			if (at < end && (*at == '\'' || *at == '&') && (token = sonde_sql_read_prefixed(lexer)) != SQL_NAME) {
				return token;
			}
			if (bytes != SQL_LETTER || at - start > SQL_KEYWORD_MAX) {
				return SQL_NAME;
			}
			return sonde_sql_keyword_tokens[sonde_sql_keyword_slot(sonde_sql_keyword_key(start, at - start, end))];
		}
		if (token != SQL_END) {
			lexer->at = at + 1;
			return token;
		}
		lexer->at = at;
		if ((token = sonde_sql_read_other(lexer)) != SQL_SPACE) {
			return token;
		}
		at = lexer->at;
	}
	lexer->at = at;
	return SQL_END;
}

#endif
