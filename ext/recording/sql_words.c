#include "sql_words.h"

/* clang-format off */
const uint8_t sonde_sql_word_bytes[256] = {
	['a' ... 'z'] = SQL_LETTER, ['A' ... 'Z'] = SQL_LETTER, ['0' ... '9'] = SQL_DIGIT,
	['_'] = SQL_JOINER, ['$'] = SQL_JOINER, [0x80 ... 0xff] = SQL_HIGH,
};

const uint8_t sonde_sql_first_bytes[256] = {
	['a' ... 'z'] = SQL_NAME, ['A' ... 'Z'] = SQL_NAME, ['_'] = SQL_NAME, [0x80 ... 0xff] = SQL_NAME,
	[' '] = SQL_SPACE, ['\t' ... '\r'] = SQL_SPACE,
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
	[SQL_COPY] = "copy",
	[SQL_DELETE] = "delete",
	[SQL_FIELD] = "field",
	[SQL_HANDLE_VERB] =
		"close deallocate declare execute fetch listen move notify prepare release rollback savepoint unlisten",
	[SQL_HANDLE_WORD] =
		"absolute all backward chain first forward immediate last next no prepared prior relative to transaction work",
	[SQL_IDENTIFIED] = "identified password",
	[SQL_KEY] = "hexkey hexrekey key rekey textkey textrekey",
	[SQL_PRAGMA] = "attach pragma vacuum",
	[SQL_ROW] = "row",
	[SQL_VALUES] = "value values",
	[SQL_AND] = "and",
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
	[SQL_OR] = "or",
	[SQL_SELECT] = "select",
	[SQL_SET] = "set",
	[SQL_THEN] = "case default else interval offset then when",
	[SQL_UPDATE] = "update",
	[SQL_WHERE] = "having where",
};

uint64_t sonde_sql_keyword_keys[SQL_KEYWORD_SLOTS];
uint8_t sonde_sql_keyword_tokens[SQL_KEYWORD_SLOTS];

__attribute__((constructor)) static void index_keywords(void)
{
	memset(sonde_sql_keyword_tokens, SQL_NAME, sizeof(sonde_sql_keyword_tokens));
	for (size_t token = 0; token < SONDE_COUNT(keywords); token++) {
		for (const char *at = keywords[token], *end; at && *at; at = end + (*end == ' ')) {
			end = strchrnul(at, ' ');
			uint64_t key = sonde_sql_keyword_key(at, end - at, end);
			size_t slot = sonde_sql_keyword_slot(key);
			sonde_sql_keyword_keys[slot] = key;
			sonde_sql_keyword_tokens[slot] = token;
		}
	}
}
