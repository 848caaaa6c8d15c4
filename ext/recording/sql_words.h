/* SQL's tokens, and the quick ways to find a word's end and its meaning. Any thread. */
#ifndef SONDE_SQL_WORDS_H
#define SONDE_SQL_WORDS_H

#include "base.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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
	SQL_COPY,
	SQL_DELETE,
	SQL_FIELD,
	SQL_HANDLE_VERB, /* of a statement about a savepoint, a cursor or the like */
	SQL_HANDLE_WORD, /* may stand between that verb and the name */
	SQL_IDENTIFIED,
	SQL_KEY,
	SQL_PRAGMA, /* or another verb of SQLite's that takes a word for a value */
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
	SQL_OR,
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
	SQL_SPACE, /* or a comment; never returned */
} sonde_sql_token;

/* The kinds of byte in a word, a bit each. */
enum {
	SQL_LETTER = 1 << 0,
	SQL_DIGIT = 1 << 1,
	SQL_JOINER = 1 << 2, /* "_" and "$" */
	SQL_HIGH = 1 << 3,
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "A keyword's first letter is its key's lowest byte");

#define SQL_KEYWORD_MAX 11
#define SQL_KEYWORD_SLOTS 512

#pragma GCC visibility push(hidden)
extern const uint8_t sonde_sql_word_bytes[256];
/* The token that a byte starts, where the byte alone tells. SQL_NAME is for letters. */
extern const uint8_t sonde_sql_first_bytes[256];
/* Written once, as the library loads. A key of 0 marks a free slot. */
extern uint64_t sonde_sql_keyword_keys[SQL_KEYWORD_SLOTS];
extern uint8_t sonde_sql_keyword_tokens[SQL_KEYWORD_SLOTS];
#pragma GCC visibility pop

/* Moves `*at` past a word, and returns its kinds of byte. */
static inline uint8_t sonde_sql_skip_word(const char **at, const char *end)
{
	const char *next = *at;
	uint8_t kinds = 0;

	for (uint8_t kind; next < end && (kind = sonde_sql_word_bytes[(unsigned char) *next]); next++) {
		kinds |= kind;
	}
	*at = next;
	return kinds;
}

/* The same, but it always counts letters among them. Most names have only letters and underscores, which go 16 at a
 * time. */
static inline uint8_t sonde_sql_skip_name(const char **at, const char *end)
{
	uint8_t kinds = SQL_LETTER;

#ifdef __SSE2__
	while (end - *at > 16) {
		__m128i bytes = _mm_loadu_si128((const __m128i *) *at);
		__m128i from_a = _mm_add_epi8(_mm_or_si128(bytes, _mm_set1_epi8(0x20)), _mm_set1_epi8(128 - 'a'));
		unsigned letters = _mm_movemask_epi8(_mm_cmplt_epi8(from_a, _mm_set1_epi8(-128 + 26)));
		unsigned joiners = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('_')));
		unsigned length = __builtin_ctz(~(letters | joiners));

		kinds |= (unsigned) __builtin_ctz(~letters) < length ? SQL_JOINER : 0;
		*at += length;
		if (!sonde_sql_word_bytes[(unsigned char) **at]) {
			return kinds;
		}
		if (length < 16) {
			break;
		}
	}
#endif
	return kinds | sonde_sql_skip_word(at, end);
}

/* Of up to SQL_KEYWORD_MAX letters in either case. Bytes up to `end` may be read. */
static inline uint64_t sonde_sql_keyword_key(const char *word, size_t length, const char *end)
{
	const uint64_t letter_bits = 0x1f1f1f1f1f1f1f1fULL;
	uint64_t first = 0, last;

	if (end - word >= 8) {
		memcpy(&first, word, 8);
	} else {
		for (size_t i = 0; i < length; i++) {
			first |= (uint64_t) word[i] << 8 * i;
		}
	}
	if (length <= 8) {
		return (first & letter_bits) << (64 - 8 * length) % 64;
	}
	memcpy(&last, word + length - 8, 8);
	return sonde_mix(sonde_mix(length, first & letter_bits), last & letter_bits);
}

/* The keyword's slot, or else the free one where it would go. */
static inline size_t sonde_sql_keyword_slot(uint64_t key)
{
	size_t slot = (key ^ key >> 32) * 0x9e3779b97f4a7c15ULL >> 55;

	while (sonde_sql_keyword_keys[slot] != key && sonde_sql_keyword_keys[slot]) {
		slot = (slot + 1) % SQL_KEYWORD_SLOTS;
	}
	return slot;
}

#endif
