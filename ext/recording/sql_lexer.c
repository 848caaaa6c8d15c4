#include "sql_lexer.h"
#include "escapes.h"
#include "sql_quotes.h"

#define KEYWORD_MAX 11
#define KEYWORD_SLOTS 256

/* clang-format off */
static const uint8_t word_bytes[256] = {
	['a' ... 'z'] = SQL_LETTER, ['A' ... 'Z'] = SQL_LETTER, ['0' ... '9'] = SQL_DIGIT,
	['_'] = SQL_JOINER, ['$'] = SQL_JOINER, [0x80 ... 0xff] = SQL_HIGH,
};

/* Those that mean the same wherever they stand. */
static const uint8_t symbols[256] = {
	[','] = SQL_COMMA, ['('] = SQL_OPEN, [')'] = SQL_CLOSE, [']'] = SQL_CLOSE, [';'] = SQL_SEMICOLON, ['+'] = SQL_SIGN,
	['='] = SQL_COMPARISON, ['<'] = SQL_COMPARISON, ['>'] = SQL_COMPARISON, ['!'] = SQL_COMPARISON,
	['*'] = SQL_SYMBOL, ['%'] = SQL_SYMBOL, ['&'] = SQL_SYMBOL, ['|'] = SQL_SYMBOL, ['^'] = SQL_SYMBOL,
	['~'] = SQL_SYMBOL, ['{'] = SQL_SYMBOL, ['}'] = SQL_SYMBOL,
};
/* clang-format on */

static const char *const keywords[] = {
	[SQL_LITERAL] = "true false",
	[SQL_NULL] = "null",
	[SQL_AGGREGATE] = "avg count max min sum",
	[SQL_ARRAY] = "array",
	[SQL_FIELD] = "field",
	[SQL_HANDLE_VERB] = "close deallocate declare execute fetch listen move notify prepare release rollback savepoint "
						"unlisten",
	[SQL_HANDLE_WORD] = "absolute all backward chain first forward immediate last next no prepared prior relative to "
						"transaction work",
	[SQL_IDENTIFIED] = "identified",
	[SQL_KEY] = "hexkey hexrekey key rekey textkey",
	[SQL_PRAGMA] = "pragma",
	[SQL_ROW] = "row",
	[SQL_VALUES] = "value values",
	[SQL_AND] = "and or",
	[SQL_AS] = "as",
	[SQL_BY] = "by returning",
	[SQL_DISTINCT] = "distinct",
	[SQL_FROM] = "from",
	[SQL_IN] = "in",
	[SQL_INTO] = "into",
	[SQL_IS] = "is not",
	[SQL_JOIN] = "join table",
	[SQL_LIKE] = "between glob ilike like",
	[SQL_LIMIT] = "except group intersect limit order union",
	[SQL_ON] = "on",
	[SQL_SELECT] = "select",
	[SQL_SET] = "set",
	[SQL_THEN] = "case default else interval offset then when",
	[SQL_UPDATE] = "update",
	[SQL_WHERE] = "having where",
};

/* The token in the low byte, under the word's key. Written once, as the library loads. */
static uint64_t keyword_slots[KEYWORD_SLOTS];

/* Five bits a letter, in either case. */
static inline uint64_t add_letter(uint64_t key, unsigned char letter)
{
	return key * 32 + (letter & 31);
}

static inline uint64_t *keyword_slot(uint64_t key)
{
	size_t slot = key * 0x9e3779b97f4a7c15ULL >> 56;

	while (keyword_slots[slot] && keyword_slots[slot] >> 8 != key) {
		slot = (slot + 1) % KEYWORD_SLOTS;
	}
	return &keyword_slots[slot];
}

__attribute__((constructor)) static void index_keywords(void)
{
	for (size_t token = 0; token < SONDE_COUNT(keywords); token++) {
		for (const char *at = keywords[token]; at && *at; at += *at == ' ') {
			uint64_t key = 0;
			for (; sonde_is_letter(*at); at++) {
				key = add_letter(key, *at);
			}
			*keyword_slot(key) = key << 8 | token;
		}
	}
}

static inline uint8_t skip_word(sonde_sql_lexer *lexer)
{
	const char *at = lexer->at, *end = lexer->end;
	uint8_t kinds = 0;

	for (uint8_t kind; at < end && (kind = word_bytes[(unsigned char) *at]); at++) {
		kinds |= kind;
	}
	lexer->at = at;
	return kinds;
}

/* Of what follows a word at once: N'', X'', B'', E'', U&'' and _utf8''. */
static sonde_sql_token read_prefixed(sonde_sql_lexer *lexer)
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

static inline sonde_sql_token read_word(sonde_sql_lexer *lexer)
{
	lexer->bytes = skip_word(lexer);
	if (lexer->at < lexer->end && (*lexer->at == '\'' || *lexer->at == '&')) {
		sonde_sql_token token = read_prefixed(lexer);
		if (token != SQL_NAME) {
			return token;
		}
	}
	if (lexer->bytes != SQL_LETTER || lexer->at - lexer->start > KEYWORD_MAX) {
		return SQL_NAME;
	}
	uint64_t key = 0;
	for (const char *at = lexer->start; at < lexer->at; at++) {
		key = add_letter(key, *at);
	}
	uint8_t token = *keyword_slot(key);
	return token ? token : SQL_NAME;
}

/* With whatever sticks to it, which covers every base and exponent. */
static sonde_sql_token read_number(sonde_sql_lexer *lexer)
{
	uint8_t kinds = skip_word(lexer);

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

static sonde_sql_token read_quoted(sonde_sql_lexer *lexer, char closing)
{
	lexer->at++;
	lexer->bytes = skip_word(lexer);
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
	sonde_sql_token token = sonde_sql_skip_quoted(lexer, closing);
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
	while (word_bytes[sonde_sql_peek(lexer, length)] && lexer->at[length] != '$') {
		length++;
	}
	if (sonde_sql_peek(lexer, length) != '$') {
		return lexer->dialect == SONDE_SQL_MYSQL ? read_word(lexer) : read_placeholder(lexer);
	}
	return lexer->dialect == SONDE_SQL_POSTGRESQL ? sonde_sql_skip_dollar_string(lexer, length + 1) : SQL_UNSURE;
}

static sonde_sql_token take(sonde_sql_lexer *lexer, size_t length, sonde_sql_token token)
{
	lexer->at += length;
	return token;
}

/* SQL_END for white space or a comment. */
static __attribute__((noinline)) sonde_sql_token read_other(sonde_sql_lexer *lexer)
{
	sonde_sql_dialect dialect = lexer->dialect;
	bool mysql = dialect == SONDE_SQL_MYSQL, sqlite = dialect == SONDE_SQL_SQLITE, other = dialect == SONDE_SQL_OTHER;
	int next = sonde_sql_peek(lexer, 1);

	switch (*lexer->at) {
		case '\t' ... '\r':
			return take(lexer, 1, SQL_END);
		case '0' ... '9':
			return read_number(lexer);
		case '\'':
			return sonde_sql_skip_string(lexer, false);
		case '"':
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
			return word_bytes[next] && next != '$' ? read_placeholder(lexer)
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
			return sonde_sql_skip_line_comment(lexer) ? SQL_END : SQL_UNSURE;
		case '#':
			if (dialect == SONDE_SQL_POSTGRESQL) {
				return take(lexer, 1, SQL_SYMBOL);
			}
			return mysql && sonde_sql_skip_line_comment(lexer) ? SQL_END : SQL_UNSURE;
		case '/':
			if (next != '*') {
				return next == '/' ? SQL_UNSURE : take(lexer, 1, SQL_SYMBOL);
			}
			return sonde_sql_skip_block_comment(lexer) ? SQL_END : SQL_UNSURE;
		case '\\':
			if (mysql && next == 'N') {
				return take(lexer, 2, SQL_LITERAL);
			}
			return lexer->start > lexer->begin && (lexer->start[-1] & 0x80) ? SQL_UNSURE : SQL_INVALID;
		default:
			return SQL_UNSURE;
	}
}

sonde_sql_token sonde_sql_next(sonde_sql_lexer *lexer)
{
	for (lexer->spaced = false; lexer->at < lexer->end; lexer->spaced = true) {
		unsigned char first = *lexer->at;
		if (first == ' ') {
			lexer->at++;
			continue;
		}
		lexer->start = lexer->at;
		if (symbols[first]) {
			return take(lexer, 1, symbols[first]);
		}
		if ((word_bytes[first] & ~SQL_DIGIT) && first != '$') {
			return read_word(lexer);
		}
		sonde_sql_token token = read_other(lexer);
		if (token != SQL_END) {
			return token;
		}
	}
	return SQL_END;
}
