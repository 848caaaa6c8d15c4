#include "sql_lexer.h"
#include "escapes.h"
#include "sql_quotes.h"

static inline uint8_t skip_word(sonde_sql_lexer *lexer)
{
	return sonde_sql_skip_word(&lexer->at, lexer->end);
}

/* N'', X'', B'', E'', U&'' and _utf8''. */
sonde_sql_token sonde_sql_read_prefixed(sonde_sql_lexer *lexer)
{
	bool single = lexer->at - lexer->start == 1;
	int first = *lexer->start | 0x20;

	if (*lexer->at == '&') {
		if (!single || first != 'u' || sonde_sql_peek(lexer, 1) != '\'') {
			return SQL_NAME;
		}
		lexer->at++;
	} else if (lexer->dialect == SONDE_SQL_OTHER && (lexer->at[-1] | 0x20) == 'q') {
		return SQL_UNSURE; /* Oracle's q'[it's]' */
	} else if (single ? !strchr("nxbe", first) : *lexer->start != '_') {
		return SQL_NAME;
	}
	return sonde_sql_skip_string(lexer, first == 'e' && lexer->dialect == SONDE_SQL_POSTGRESQL);
}

/* With whatever sticks to it, which covers every base and exponent. */
static sonde_sql_token read_number(sonde_sql_lexer *lexer)
{
	uint8_t kinds = skip_word(lexer);

	if (kinds == SQL_DIGIT && lexer->at < lexer->end && sonde_sql_first_bytes[(unsigned char) *lexer->at]) {
		return SQL_LITERAL;
	}
	if (lexer->dialect == SONDE_SQL_MYSQL && (kinds & SQL_JOINER) && (kinds & SQL_LETTER)) {
		lexer->bytes = kinds;
		return SQL_NAME; /* as 2fa_codes */
	}
	for (;;) {
		int next = sonde_sql_peek(lexer, 0);
		bool exponent = (next == '-' || next == '+') && (lexer->at[-1] | 0x20) == 'e';
		if (next != '.' && !(exponent && sonde_is_digit(sonde_sql_peek(lexer, 1)))) {
			/* Older servers end a number before a letter or a dollar, which may open a string. */
			return next == '\'' || memchr(lexer->start, '$', lexer->at - lexer->start) ? SQL_UNSURE : SQL_LITERAL;
		}
		lexer->at++;
		skip_word(lexer);
	}
}

static sonde_sql_token read_quoted(sonde_sql_lexer *lexer, unsigned char closing)
{
	lexer->at++;
	lexer->bytes = sonde_sql_skip_name(&lexer->at, lexer->end);
	if (sonde_sql_peek(lexer, 0) == closing && sonde_sql_peek(lexer, 1) != closing) {
		lexer->at++;
		return SQL_QUOTED;
	}
	for (int next; (next = sonde_sql_peek(lexer, 0)) == ' ' || next == '-' || next == '.';) {
		lexer->at++;
		lexer->bytes |= skip_word(lexer);
	}
	const char *plain_end = lexer->at;
	lexer->at = lexer->start;
	sonde_sql_token token = sonde_sql_skip_quoted(lexer, (char) closing);
	if (token != SQL_QUOTED || lexer->at == plain_end + 1) {
		return token;
	}
	lexer->bytes = 0;
	/* A backtick too may be half of a character. */
	for (const char *at = lexer->start; at < lexer->at - 1; at++) {
		if ((at[0] & 0x80) && at[1] == '`') {
			return SQL_UNSURE;
		}
	}
	return lexer->dialect == SONDE_SQL_OTHER ? SQL_UNSURE : SQL_QUOTED;
}

/* Only a plain word ends at the same place as a name and as a string. */
static sonde_sql_token read_ansi_quoted(sonde_sql_lexer *lexer)
{
	lexer->at++;
	lexer->bytes = sonde_sql_skip_name(&lexer->at, lexer->end);
	if (sonde_sql_peek(lexer, 0) == '"' && sonde_sql_peek(lexer, 1) != '"') {
		lexer->at++;
		return SQL_QUOTED;
	}
	lexer->at = lexer->start;
	return sonde_sql_skip_string(lexer, false);
}

static sonde_sql_token read_placeholder(sonde_sql_lexer *lexer)
{
	lexer->at++;
	skip_word(lexer);
	return SQL_PLACEHOLDER;
}

static sonde_sql_token read_dollar(sonde_sql_lexer *lexer)
{
	size_t length = 1;

	if (lexer->dialect == SONDE_SQL_SQLITE || sonde_is_digit(sonde_sql_peek(lexer, 1))) {
		return read_placeholder(lexer);
	}
	while (sonde_sql_word_bytes[sonde_sql_peek(lexer, length)] && lexer->at[length] != '$') {
		length++;
	}
	if (sonde_sql_peek(lexer, length) != '$') {
		lexer->bytes = skip_word(lexer);
		return lexer->dialect == SONDE_SQL_MYSQL ? SQL_NAME : SQL_PLACEHOLDER;
	}
	return lexer->dialect == SONDE_SQL_POSTGRESQL ? sonde_sql_skip_dollar_string(lexer, length + 1) : SQL_UNSURE;
}

static sonde_sql_token take(sonde_sql_lexer *lexer, size_t length, sonde_sql_token token)
{
	lexer->at += length;
	return token;
}

sonde_sql_token sonde_sql_read_other(sonde_sql_lexer *lexer)
{
	sonde_sql_dialect dialect = lexer->dialect;
	bool mysql = dialect == SONDE_SQL_MYSQL, sqlite = dialect == SONDE_SQL_SQLITE, other = dialect == SONDE_SQL_OTHER;
	int next = sonde_sql_peek(lexer, 1);

	switch (*lexer->at) {
		case '0' ... '9':
			return read_number(lexer);
		case '\'':
			return sonde_sql_skip_string(lexer, false);
		case '"':
			if (lexer->ansi_quotes) {
				return read_ansi_quoted(lexer);
			}
			return mysql || other ? sonde_sql_skip_string(lexer, false) : read_quoted(lexer, '"');
		case '`':
			return dialect == SONDE_SQL_POSTGRESQL ? SQL_UNSURE : read_quoted(lexer, '`');
		case '[':
			return sqlite || other ? read_quoted(lexer, ']') : take(lexer, 1, SQL_OPEN);
		case '$':
			return read_dollar(lexer);
		case '?':
			return sonde_is_digit(next) ? read_placeholder(lexer) : take(lexer, 1, SQL_PLACEHOLDER);
		case ':':
			return sonde_sql_word_bytes[next] && next != '$' ? read_placeholder(lexer)
															 : take(lexer, 1 + (next == ':'), SQL_SYMBOL);
		case '@':
			return sqlite ? read_placeholder(lexer) : take(lexer, 1, SQL_SYMBOL);
		case '.':
			lexer->at++;
			return sonde_is_digit(next) ? read_number(lexer) : SQL_DOT;
		case '-':
			if (next != '-' || (mysql && sonde_is_digit(sonde_sql_peek(lexer, 2)))) {
				return take(lexer, 1, SQL_SIGN);
			}
			/* MySQL wants a space after the dashes. */
			if ((mysql || other) && sonde_sql_peek(lexer, 2) > ' ') {
				return SQL_UNSURE;
			}
			return sonde_sql_skip_line_comment(lexer) ? SQL_SPACE : SQL_UNSURE;
		case '#':
			if (dialect == SONDE_SQL_POSTGRESQL) {
				return take(lexer, 1, SQL_SYMBOL);
			}
			return mysql && sonde_sql_skip_line_comment(lexer) ? SQL_SPACE : SQL_UNSURE;
		case '/':
			if (next != '*') {
				return next == '/' ? SQL_UNSURE : take(lexer, 1, SQL_SYMBOL);
			}
			return sonde_sql_skip_block_comment(lexer) ? SQL_SPACE : SQL_UNSURE;
		case '\\':
			if (mysql && next == 'N') {
				return take(lexer, 2, SQL_LITERAL);
			}
			return lexer->start > lexer->begin && (lexer->start[-1] & 0x80) ? SQL_UNSURE : SQL_INVALID;
		default:
			return *lexer->at ? SQL_INVALID : SQL_UNSURE;
	}
}

sonde_sql_token sonde_sql_next(sonde_sql_lexer *lexer)
{
	return sonde_sql_next_inline(lexer);
}
