#include "sql_shaper.h"
#include "escapes.h"
#include "format/format.h"
#include "sql_names.h"
#include "sql_quotes.h"
#include "token.h"

#include <stdio.h>
#include <strings.h>

#define DEPTH_MAX 32
#define ELLIPSIS " ..."
/* How much of a list of columns stays, when the whole statement would not fit. */
#define SHORT_LIST 120
#define COPY_LENGTH 32

/* The statement, or what is in a pair of brackets. The pointers are into the shape. */
typedef struct {
	sonde_sql_clause clause;
	char *start;
	char *item; /* where the current one starts, after its comma */
	sonde_text kept; /* the last item that stayed */
	char *last_or; /* where the item's last OR starts, or NULL */
	sonde_text alternative; /* what stands before it */
	uint32_t left_out;
	uint64_t left_out_hash;
} level;

typedef struct {
	sonde_sql_pass *pass;
	sonde_sql_lexer *lexer;
	sonde_draft draft;
	char *buffer;
	sonde_sql_token before[2];
	sonde_sql_token verb; /* the statement's first token if it is a keyword, or SQL_END */
	sonde_text last_quoted;
	bool expects_handle;
	bool from_ends_results; /* the last FROM does */
	level *level;
	level levels[DEPTH_MAX];
} shaper;

/* Starts a token of this length. */
static inline bool make_room(shaper *s, size_t length)
{
	if ((size_t) (s->draft.end - s->draft.at) <= length) {
		s->pass->overflowed = true;
		return false;
	}
	*s->draft.at = ' ';
	s->draft.at += s->lexer->spaced && s->draft.at > s->buffer;
	return true;
}

static inline bool add(shaper *s, sonde_text text)
{
	if (!make_room(s, text.length)) {
		return false;
	}
	s->draft.at = mempcpy(s->draft.at, text.bytes, text.length);
	return true;
}

/* Copying more than the token is quicker than a call. */
static inline __attribute__((always_inline)) bool add_token(shaper *s)
{
	const sonde_sql_lexer *lexer = s->lexer;
	size_t length = lexer->at - lexer->start;
	char *at = s->draft.at;

	if (length > COPY_LENGTH || lexer->end - lexer->start < COPY_LENGTH || s->draft.end - at <= COPY_LENGTH) {
		return add(s, sonde_sql_text(lexer));
	}
	*at = ' ';
	at += lexer->spaced & (at > s->buffer);
	memcpy(at, lexer->start, COPY_LENGTH);
	s->draft.at = at + length;
	return true;
}

static inline bool add_value(shaper *s)
{
	s->expects_handle = false;
	return add(s, (sonde_text){"?", 1});
}

static bool add_unusual_name(shaper *s)
{
	const sonde_sql_lexer *lexer = s->lexer;
	sonde_text name = sonde_sql_text(lexer);
	bool column = s->level->clause >= SQL_CLAUSE_LIST;

	if ((lexer->bytes & SQL_HIGH) && !sonde_sql_is_utf8(name)) {
		return false;
	}
	if (s->expects_handle || !lexer->bytes) {
		return add_value(s);
	}
	if (!make_room(s, name.length)) {
		return false;
	}
	sonde_sql_fold_name(&s->draft, name, column && sonde_sql_peek(lexer, 0) != '.');
	return true;
}

/* Without digits, only a long table's name may have a generated part. */
static inline __attribute__((always_inline)) bool add_name(shaper *s)
{
	const sonde_sql_lexer *lexer = s->lexer;
	bool plain = (lexer->bytes & ~SQL_JOINER) == SQL_LETTER && !s->expects_handle;

	return plain && (s->level->clause >= SQL_CLAUSE_LIST || lexer->at - lexer->start < SONDE_TOKEN_MIN)
		? add_token(s)
		: add_unusual_name(s);
}

/* A string right after a word, other than a literal's type, starts at an apostrophe. So an earlier one ended at one. */
static bool starts_at_apostrophe(const shaper *s)
{
	const sonde_sql_lexer *lexer = s->lexer;

	if (s->before[0] != SQL_NAME || lexer->spaced || !lexer->first_string || lexer->start - lexer->first_string < 4) {
		return false;
	}
	const char *ending = lexer->start - 4;
	return strncasecmp(ending, "date", 4) != 0 && strncasecmp(ending, "time", 4) != 0 &&
		strncasecmp(ending, "tamp", 4) != 0;
}

/* Where MySQL takes no string. REVOKE, PREPARE and TRIM() do take one after FROM. */
static bool is_table_next(const shaper *s)
{
	if (s->before[0] == SQL_FROM) {
		return s->before[1] == SQL_DELETE ? s->verb == SQL_DELETE : s->verb == SQL_SELECT && s->from_ends_results;
	}
	return s->before[0] == SQL_INTO || (s->before[0] == SQL_UPDATE && s->before[1] == SQL_SEMICOLON);
}

static bool add_string(shaper *s)
{
	const sonde_sql_lexer *lexer = s->lexer;
	int next = sonde_sql_peek(lexer, 0);

	if (*lexer->start == '"' && lexer->dialect == SONDE_SQL_MYSQL && !lexer->ansi_quotes && is_table_next(s)) {
		s->pass->needs_ansi_quotes = true;
		return false;
	}
	s->pass->misquoted |= starts_at_apostrophe(s);
	/* A word right after it is the rest of a value whose quote was not escaped. */
	return add_value(s) && !sonde_is_letter(next) && next < 0x80;
}

static bool add_quoted(shaper *s)
{
	sonde_text text = sonde_sql_text(s->lexer);

	/* The same again is as in `"n" = "n" + 1`. */
	if (*text.bytes != '"' || (s->before[0] == SQL_COMPARISON && sonde_text_equals(text, s->last_quoted))) {
		return add_name(s);
	}
	sonde_sql_verdict verdict = sonde_sql_judge_quoted(s->lexer, s->level->clause, s->before);
	if (verdict == SQL_MAYBE_VALUE || (verdict == SQL_LIKELY_NAME && s->pass->distrusts)) {
		return add_value(s);
	}
	s->pass->trusted |= verdict == SQL_LIKELY_NAME;
	s->pass->quotes_tables |= verdict == SQL_TABLE_NAME;
	s->last_quoted = text;
	return add_name(s);
}

static sonde_text written_since(const shaper *s, const char *start)
{
	return sonde_text_between(start + (start < s->draft.at && *start == ' '), s->draft.at);
}

/* Conditions that repeat between ORs are a list too. */
static void end_alternative(shaper *s)
{
	level *in = s->level;
	const char *start = in->last_or ? written_since(s, in->last_or).bytes + strlen("OR") : in->item;
	sonde_text alternative = written_since(s, start);

	if (in->last_or && sonde_text_equals(alternative, in->alternative)) {
		s->draft.at = in->last_or;
	} else {
		in->alternative = alternative;
	}
	in->last_or = NULL;
}

static bool add_or(shaper *s)
{
	end_alternative(s);
	char *start = s->draft.at;
	s->level->last_or = add_token(s) ? start : NULL;
	return s->level->last_or;
}

/* Takes the item back if it repeats the last in a list, or is one too many. */
static void judge_item(shaper *s)
{
	level *in = s->level;
	sonde_text item = written_since(s, in->item);

	if (in->kept.bytes && in->clause == SQL_CLAUSE_LIST && sonde_text_equals(item, in->kept)) {
		s->draft.at = in->item - 1;
	} else if (in->kept.bytes && in->clause != SQL_CLAUSE_LIST &&
		(in->left_out || s->draft.at - in->start > SHORT_LIST)) {
		in->left_out++;
		in->left_out_hash = sonde_hash(in->left_out_hash, item);
		s->draft.at = in->item - 1;
	} else {
		in->kept = item;
	}
}

static inline void end_item(shaper *s)
{
	if (s->level->last_or) {
		end_alternative(s);
	}
	if (s->level->clause == SQL_CLAUSE_LIST || (s->pass->shortens && s->level->clause >= SQL_CLAUSE_ROW)) {
		judge_item(s);
	}
}

static inline void end_clause(shaper *s)
{
	level *in = s->level;
	char note[32];

	end_item(s);
	/* The hash keeps statements apart that differ only here. */
	if (in->left_out) {
		snprintf(note, sizeof(note), ", {%u more #%04x}", in->left_out, (unsigned) (in->left_out_hash & 0xffff));
		sonde_draft_add(&s->draft, sonde_text_of(note));
	}
}

static inline void start_clause(shaper *s, sonde_sql_clause clause)
{
	*s->level = (level){.clause = clause, .start = s->draft.at, .item = s->draft.at};
}

static bool add_clause(shaper *s, sonde_sql_clause clause)
{
	end_clause(s);
	bool added = add_token(s);
	start_clause(s, clause);
	return added;
}

static sonde_sql_clause clause_in_brackets(const shaper *s)
{
	sonde_sql_clause outer = s->level->clause;
	sonde_sql_token last = s->before[0];

	if ((last == SQL_VALUES || (last == SQL_ROW && s->before[1] == SQL_VALUES)) && outer < SQL_CLAUSE_EXPRESSION) {
		return SQL_CLAUSE_ROW;
	}
	if (last == SQL_IN || last == SQL_ARRAY || last == SQL_FIELD ||
		(outer == SQL_CLAUSE_LIST && *s->lexer->start == '[')) {
		return SQL_CLAUSE_LIST;
	}
	if (outer == SQL_CLAUSE_TARGET && (last == SQL_NAME || last == SQL_QUOTED)) {
		return SQL_CLAUSE_COLUMNS;
	}
	return outer >= SQL_CLAUSE_LIST ? SQL_CLAUSE_EXPRESSION : SQL_CLAUSE_NONE;
}

static bool open_bracket(shaper *s)
{
	sonde_sql_clause clause = clause_in_brackets(s);

	if (s->level == &s->levels[DEPTH_MAX - 1] || !add_token(s)) {
		return false;
	}
	if (clause == SQL_CLAUSE_ROW && s->level->clause == SQL_CLAUSE_TARGET) {
		s->level->clause = SQL_CLAUSE_NONE;
	}
	s->level++;
	start_clause(s, clause);
	return true;
}

/* Goes on near the statement's end, at the bracket that closes the list or the rows in which reading stopped. */
static bool skip_to_tail(shaper *s, const level *list, bool rows)
{
	sonde_text tail = s->pass->tail;
	const char *close = tail.length ? sonde_sql_find_list_end(tail, s->lexer->dialect, list - s->levels, rows) : NULL;

	if (close) {
		s->lexer->at = rows ? close + 1 : close - ((unsigned char) close[-1] <= ' ');
		s->lexer->end = tail.bytes + tail.length;
		s->lexer->cut = false;
		s->pass->tail.length = 0;
	}
	return close;
}

/* The first row stands for all, whatever the others hold. */
static bool skip_rows(shaper *s)
{
	sonde_sql_lexer *lexer = s->lexer;

	for (;;) {
		const char *row_end = lexer->at;
		sonde_sql_token token = sonde_sql_next(lexer);
		bool is_row = token == SQL_COMMA;
		if (is_row) {
			token = sonde_sql_next(lexer);
			token = token == SQL_ROW ? sonde_sql_next(lexer) : token;
			is_row = token == SQL_OPEN;
		}
		if (!is_row && !(lexer->cut && lexer->at == lexer->end)) {
			lexer->at = row_end;
			return true;
		}
		for (size_t depth = 1; depth > 0 && token > SQL_INVALID;) {
			token = sonde_sql_next(lexer);
			depth += (token == SQL_OPEN) - (token == SQL_CLOSE);
		}
		if (token <= SQL_INVALID && !(token == SQL_END && skip_to_tail(s, s->level + 1, true))) {
			return false;
		}
	}
}

static bool close_bracket(shaper *s)
{
	if (s->level == s->levels) {
		return add_token(s);
	}
	end_clause(s);
	bool row = s->level->clause == SQL_CLAUSE_ROW;
	s->level--;
	return add_token(s) && (!row || skip_rows(s));
}

static inline bool is_number_next(const sonde_sql_lexer *lexer)
{
	size_t ahead = sonde_sql_peek(lexer, 0) == ' ';
	return sonde_is_digit(sonde_sql_peek(lexer, ahead + (sonde_sql_peek(lexer, ahead) == '.')));
}

/* Passwords need no quotes everywhere, and get the wrong ones by mistake. */
static bool is_password_next(const shaper *s)
{
	sonde_sql_lexer ahead = *s->lexer;
	sonde_sql_token token = sonde_sql_next(&ahead);

	return (token == SQL_BY && ahead.at - ahead.start == 2) ||
		(s->level->clause == SQL_CLAUSE_NONE && (token == SQL_QUOTED || (token == SQL_NAME && s->level == s->levels)));
}

/* At the dot of an application's own setting in PostgreSQL, whose value may be a word or in double quotes. */
static void stop_before_word_value(shaper *s)
{
	sonde_sql_lexer ahead = *s->lexer;

	sonde_sql_next(&ahead);
	const char *name_end = ahead.at;
	if (sonde_sql_next(&ahead) == SQL_DOT) {
		return;
	}
	sonde_sql_token value = sonde_sql_next(&ahead);
	if (value >= SQL_QUOTED && value < SQL_COMMA) {
		s->lexer->end = name_end;
		s->lexer->cut = true;
		s->pass->tail.length = 0;
	}
}

static bool add_keyword(shaper *s, sonde_sql_token token)
{
	sonde_sql_token last = s->before[0];
	sonde_sql_clause clause = s->level->clause;

	s->verb = last == SQL_SEMICOLON ? token : s->verb;
	switch (token) {
		case SQL_NULL:
			return last == SQL_IS || last <= SQL_LAST_OPERAND ? add_token(s) : add_value(s);
		case SQL_HANDLE_VERB:
			s->expects_handle |= last == SQL_SEMICOLON;
			return add_token(s);
		case SQL_IDENTIFIED:
			return add_token(s) && !is_password_next(s);
		case SQL_KEY:
			return add_token(s) && s->verb != SQL_PRAGMA;
		case SQL_SELECT:
		case SQL_BY:
			return add_clause(s, SQL_CLAUSE_RESULTS);
		case SQL_FROM:
			s->from_ends_results = clause == SQL_CLAUSE_RESULTS && last != SQL_DISTINCT;
			return last == SQL_DISTINCT || (clause == SQL_CLAUSE_EXPRESSION) ? add_token(s)
																			 : add_clause(s, SQL_CLAUSE_TABLES);
		case SQL_JOIN:
			return add_clause(s, SQL_CLAUSE_TABLES);
		case SQL_UPDATE:
			return add_clause(s, last == SQL_KEY ? SQL_CLAUSE_ASSIGNMENTS : SQL_CLAUSE_TABLES);
		case SQL_INTO:
			return add_clause(s, SQL_CLAUSE_TARGET) && s->verb != SQL_PRAGMA;
		case SQL_SET:
			return clause == SQL_CLAUSE_NONE ? add_token(s) : add_clause(s, SQL_CLAUSE_ASSIGNMENTS);
		case SQL_ON:
			return clause == SQL_CLAUSE_TABLES ? add_clause(s, SQL_CLAUSE_EXPRESSION) : add_token(s);
		case SQL_OR:
			return add_or(s);
		case SQL_WHERE:
		case SQL_LIMIT:
			return add_clause(s, SQL_CLAUSE_EXPRESSION);
		default:
			return add_token(s);
	}
}

/* False if the rest must be dropped. */
static inline bool add_any(shaper *s, sonde_sql_token *token)
{
	sonde_sql_lexer *lexer = s->lexer;
	bool added;

	switch (*token) {
		case SQL_NAME:
			return add_name(s);
		case SQL_QUOTED:
			return add_quoted(s);
		case SQL_STRING:
			return add_string(s);
		case SQL_SIGN:
			if (s->before[0] <= SQL_LAST_OPERAND || !is_number_next(lexer)) {
				return add_token(s);
			}
			added = add_value(s);
			*token = sonde_sql_next(lexer);
			return added && *token > SQL_INVALID;
		case SQL_LITERAL:
		case SQL_PLACEHOLDER:
			return add(s, (sonde_text){"?", 1});
		case SQL_COMMA:
			end_item(s);
			added = add(s, (sonde_text){",", 1});
			s->level->item = s->draft.at;
			return added;
		case SQL_OPEN:
			return open_bracket(s);
		case SQL_CLOSE:
			return close_bracket(s);
		case SQL_SEMICOLON:
			s->expects_handle = false;
			/* In a dump, bare rows follow a COPY. */
			added = add_clause(s, SQL_CLAUSE_NONE) && (s->verb != SQL_COPY || lexer->at == lexer->end);
			s->verb = SQL_END;
			return added;
		case SQL_DOT:
			if (s->verb == SQL_SET && lexer->dialect == SONDE_SQL_POSTGRESQL) {
				stop_before_word_value(s);
			}
			return add_token(s);
		case SQL_COMPARISON:
		case SQL_SYMBOL:
			return add_token(s);
		default:
			if (s->before[0] == SQL_DOT && !(*token == SQL_KEY && s->verb == SQL_PRAGMA)) {
				*token = SQL_NAME;
				return add_token(s);
			}
			return add_keyword(s, *token);
	}
}

/* Takes back the item that is half read, in the outermost list that has a whole one. */
static level *leave_list(shaper *s)
{
	for (level *in = s->levels + 1; in <= s->level; in++) {
		if (in->clause == SQL_CLAUSE_LIST && in->kept.bytes) {
			s->draft.at = in->item = (char *) in->kept.bytes + in->kept.length;
			in->clause = SQL_CLAUSE_EXPRESSION;
			in->last_or = NULL;
			return s->level = in;
		}
	}
	return NULL;
}

sonde_text sonde_sql_shape(sonde_sql_pass *pass, char *buffer)
{
	shaper s;
	sonde_sql_token token;

	/* Not the levels, which would cost as much as a short statement. */
	memset(&s, 0, offsetof(shaper, levels));
	s.pass = pass;
	s.lexer = &pass->lexer;
	s.buffer = buffer;
	s.draft = (sonde_draft){buffer, buffer + SONDE_STRING_MAX - sizeof(ELLIPSIS)};
	s.before[0] = SQL_SEMICOLON;
	s.level = s.levels;
	start_clause(&s, SQL_CLAUSE_NONE);

	do {
		while ((token = sonde_sql_next_inline(&pass->lexer)) > SQL_INVALID && add_any(&s, &token)) {
			s.before[1] = s.before[0];
			s.before[0] = token;
		}
		pass->ending = token > SQL_INVALID ? SQL_UNSURE : token;
		if (token == SQL_END && !s.lexer->cut) {
			end_clause(&s);
			return sonde_text_between(buffer, s.draft.at);
		}
	} while (leave_list(&s) && token == SQL_END && skip_to_tail(&s, s.level, false));

	return sonde_text_between(buffer, stpcpy(s.draft.at, s.draft.at == buffer ? "..." : ELLIPSIS));
}
