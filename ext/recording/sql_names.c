#include "sql_names.h"
#include "escapes.h"
#include "token.h"

/* Ends the look ahead, past "IS NOT" or "NOT IN ((". */
#define COMPARISON_TOKENS_MAX 5

/* What the operand before the lexer is compared with, or SQL_END. */
static sonde_sql_token compared_with(sonde_sql_lexer ahead)
{
	for (int i = 0; i < COMPARISON_TOKENS_MAX; i++) {
		sonde_sql_token token = sonde_sql_next(&ahead);
		if (token != SQL_COMPARISON && token != SQL_IS && token != SQL_IN && token != SQL_LIKE && token != SQL_OPEN) {
			return i > 0 ? token : SQL_END;
		}
	}
	return SQL_END;
}

static sonde_sql_verdict judge_condition(const sonde_sql_lexer *lexer)
{
	switch (compared_with(*lexer)) {
		case SQL_PLACEHOLDER:
			return SQL_SURELY_NAME;
		case SQL_STRING:
		case SQL_LITERAL:
		case SQL_SIGN:
		case SQL_NULL:
		case SQL_SELECT:
			return SQL_LIKELY_NAME;
		default:
			return SQL_MAYBE_VALUE;
	}
}

/* As in `"post" AS kind`, by someone who does not quote names. */
static bool has_bare_alias(sonde_sql_lexer ahead)
{
	bool has_alias = sonde_sql_next(&ahead) == SQL_AS;

	return has_alias && sonde_sql_next(&ahead) != SQL_QUOTED;
}

static sonde_sql_verdict judge_item(const sonde_sql_lexer *lexer, sonde_sql_clause clause)
{
	switch (clause) {
		case SQL_CLAUSE_COLUMNS:
		case SQL_CLAUSE_ASSIGNMENTS:
			return SQL_SURELY_NAME;
		case SQL_CLAUSE_TABLES:
			return SQL_LIKELY_NAME;
		case SQL_CLAUSE_RESULTS:
			return has_bare_alias(*lexer) ? SQL_MAYBE_VALUE : SQL_LIKELY_NAME;
		default:
			return judge_condition(lexer);
	}
}

sonde_sql_verdict sonde_sql_judge_quoted(
	const sonde_sql_lexer *lexer, sonde_sql_clause clause, const sonde_sql_token before[2])
{
	sonde_sql_token last = before[0];

	if (last == SQL_JOIN || last == SQL_INTO || last == SQL_UPDATE ||
		(last == SQL_FROM && clause == SQL_CLAUSE_TABLES)) {
		return SQL_TABLE_NAME;
	}
	if (last == SQL_DOT || last == SQL_AS || sonde_sql_peek(lexer, 0) == '.') {
		return SQL_SURELY_NAME;
	}
	if (lexer->dialect == SONDE_SQL_POSTGRESQL || lexer->ansi_quotes) {
		bool listed = clause == SQL_CLAUSE_LIST || clause == SQL_CLAUSE_ROW;
		bool compared = last == SQL_COMPARISON || last == SQL_LIKE;
		return compared || (listed && last != SQL_SYMBOL) ? SQL_MAYBE_VALUE : SQL_SURELY_NAME;
	}
	if (last == SQL_OPEN && before[1] == SQL_AGGREGATE && sonde_sql_peek(lexer, 0) == ')') {
		return SQL_LIKELY_NAME;
	}
	switch (last) {
		case SQL_OPEN:
		case SQL_COMMA:
		case SQL_SELECT:
		case SQL_DISTINCT:
		case SQL_BY:
		case SQL_SET:
			return judge_item(lexer, clause);
		case SQL_WHERE:
		case SQL_AND:
		case SQL_ON:
		case SQL_OR:
			return judge_condition(lexer);
		default:
			return SQL_MAYBE_VALUE;
	}
}

bool sonde_sql_is_utf8(sonde_text name)
{
	const unsigned char *at = (const unsigned char *) name.bytes, *end = at + name.length;

	while (at < end) {
		unsigned lead = *at++, more = (lead >= 0xc2) + (lead >= 0xe0) + (lead >= 0xf0);
		unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
		unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
		if (lead >= 0x80 && (more == 0 || lead > 0xf4 || end - at < more)) {
			return false;
		}
		for (; more > 0; more--, at++, low = 0x80, high = 0xbf) {
			if (*at < low || *at > high) {
				return false;
			}
		}
	}
	return true;
}

typedef struct {
	sonde_text text;
	size_t digits, runs, hex_letters;
} name_part;

static name_part take_part(const char *start, const char *end)
{
	name_part part = {.text.bytes = start};
	const char *at = start;

	for (; at < end && (sonde_is_letter(*at) || sonde_is_digit(*at)); at++) {
		if (sonde_is_digit(*at)) {
			part.digits++;
			part.runs += at == start || !sonde_is_digit(at[-1]);
		} else {
			part.hex_letters += (*at | 0x20) <= 'f';
		}
	}
	part.text.length = at - start;
	return part;
}

static bool is_generated(name_part part, bool column, bool after_generated)
{
	size_t length = part.text.length;
	bool hex = part.digits + part.hex_letters == length;

	if (part.digits == length) {
		return length > (column ? 3 : 0);
	}
	/* Aliases are a letter and a number. */
	if (length <= 4 && part.digits == length - 1 && sonde_is_letter(*part.text.bytes) && !after_generated) {
		return false;
	}
	return (hex && length >= (part.digits > 0 || after_generated ? 4 : 8)) || part.runs >= 3 ||
		sonde_is_token(part.text);
}

/* As in orders2024 or shard12, but not oauth2, t10 or sha256(). */
static void add_without_numbers(sonde_draft *draft, sonde_text part, bool column)
{
	for (const char *at = part.bytes, *end = at + part.length; at < end;) {
		const char *start = at;
		bool digits = sonde_is_digit(*at);
		while (at < end && sonde_is_digit(*at) == digits) {
			at++;
		}
		bool numbers_table = !column && at == end && start - part.bytes > 2;
		bool folded = digits && at - start >= (numbers_table ? 2 : 4);
		sonde_draft_add(draft, folded ? sonde_text_of("?") : sonde_text_between(start, at));
	}
}

void sonde_sql_fold_name(sonde_draft *draft, sonde_text name, bool column)
{
	bool generated = false;

	for (const char *at = name.bytes, *end = at + name.length; at < end;) {
		name_part part = take_part(at, end);
		generated = is_generated(part, column, generated);
		if (generated) {
			*draft->at++ = '?';
		} else if (part.digits >= (column ? 4 : 2)) {
			add_without_numbers(draft, part.text, column);
		} else {
			sonde_draft_add(draft, part.text);
		}
		at += part.text.length;
		if (at < end) {
			*draft->at++ = *at++;
		}
	}
}
