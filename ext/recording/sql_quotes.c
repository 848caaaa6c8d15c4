#include "sql_quotes.h"

static sonde_sql_token unterminated(sonde_sql_lexer *lexer)
{
	lexer->at = lexer->end;
	return lexer->cut ? SQL_END : SQL_INVALID;
}

/* PostgreSQL joins a string on the next line to E'', and reads it the same way. */
static bool may_continue(const char *at, const char *end)
{
	while (at < end && (unsigned char) *at <= ' ') {
		at++;
	}
	return at < end && (*at == '\'' || *at == '-');
}

sonde_sql_token sonde_sql_skip_string(sonde_sql_lexer *lexer, bool escaped)
{
	const char quote = *lexer->at, *end = lexer->end;

	if (!lexer->first_string) {
		lexer->first_string = lexer->start;
	}
	for (const char *at = lexer->at + 1; (at = memchr(at, quote, end - at)); at++) {
		if (at[-1] == '\\' && lexer->dialect != SONDE_SQL_SQLITE) {
			const char *run = at - 1;
			while (run[-1] == '\\') {
				run--;
			}
			/* In GBK, Big5 and Shift JIS the first may be half of a character. */
			bool odd = (at - run) % 2, halved = run[-1] & 0x80, escapes = escaped || lexer->backslashes;
			if (!escaped && !lexer->first_doubt && (odd || halved)) {
				lexer->first_doubt = lexer->start;
			}
			if (halved && lexer->backslashes && quote == '\'' && lexer->dialect == SONDE_SQL_MYSQL) {
				lexer->first_halved = lexer->first_halved ? lexer->first_halved : lexer->start;
			} else if ((halved && escapes) || ((odd || halved) && lexer->dialect == SONDE_SQL_OTHER)) {
				return SQL_UNSURE;
			}
			if (odd && escapes) {
				continue;
			}
		}
		if (at + 1 == end || at[1] != quote) {
			lexer->at = at + 1;
			return escaped && may_continue(at + 1, end) ? SQL_UNSURE : SQL_STRING;
		}
		at++;
	}
	return unterminated(lexer);
}

sonde_sql_token sonde_sql_skip_dollar_string(sonde_sql_lexer *lexer, size_t mark_length)
{
	const char *mark = lexer->at, *end = lexer->end;

	/* Linear, since a tag holds no dollar: a comparison stops at the next one. */
	for (const char *at = mark + mark_length; (at = memchr(at, '$', end - at)); at++) {
		if ((size_t) (end - at) >= mark_length && memcmp(at, mark, mark_length) == 0) {
			lexer->at = at + mark_length;
			return SQL_STRING;
		}
	}
	return unterminated(lexer);
}

sonde_sql_token sonde_sql_skip_quoted(sonde_sql_lexer *lexer, char closing)
{
	for (const char *at = lexer->at + 1, *end = lexer->end; (at = memchr(at, closing, end - at)); at += 2) {
		if (at + 1 == end || at[1] != closing || closing == ']') {
			lexer->at = at + 1;
			return SQL_QUOTED;
		}
	}
	return unterminated(lexer);
}

bool sonde_sql_skip_line_comment(sonde_sql_lexer *lexer)
{
	bool return_ends = lexer->dialect == SONDE_SQL_POSTGRESQL || lexer->dialect == SONDE_SQL_OTHER;

	if (!return_ends) {
		const char *line_end = memchr(lexer->at, '\n', lexer->end - lexer->at);
		lexer->at = line_end ? line_end : lexer->end;
	}
	while (lexer->at < lexer->end && *lexer->at != '\n' && *lexer->at != '\r') {
		lexer->at++;
	}
	return lexer->dialect != SONDE_SQL_OTHER || sonde_sql_peek(lexer, 0) != '\r' || sonde_sql_peek(lexer, 1) == '\n';
}

static bool skip_nested_comment(sonde_sql_lexer *lexer)
{
	size_t depth = 0;

	for (const char *at = lexer->at; at + 1 < lexer->end; at++) {
		if (at[0] == '/' && at[1] == '*') {
			depth++;
			at++;
		} else if (at[0] == '*' && at[1] == '/') {
			at++;
			if (--depth == 0) {
				lexer->at = at + 1;
				return true;
			}
		}
	}
	return false;
}

/* MySQL reads hints and versioned comments as SQL, in which a string or another comment could hide the closing mark. */
static bool may_end_later(const char *body, const char *close)
{
	if (*body != '!' && *body != '+' && !(*body == 'M' && body[1] == '!')) {
		return false;
	}
	for (const char *at = body; at < close; at++) {
		if (strchr("'\"`#", *at) || (at[0] == '-' && at[1] == '-')) {
			return true;
		}
	}
	return false;
}

bool sonde_sql_skip_block_comment(sonde_sql_lexer *lexer)
{
	const char *body = lexer->at + 2, *end = lexer->end;
	bool nests = false;

	if (lexer->dialect == SONDE_SQL_POSTGRESQL) {
		return skip_nested_comment(lexer);
	}
	for (const char *at = body; (at = memchr(at, '*', end - at)) && at + 1 < end; at++) {
		nests |= at > body && at[-1] == '/';
		if (at[1] == '/') {
			lexer->at = at + 2;
			/* Comments do not nest here, but the author may have thought so. */
			return !(nests && (lexer->cut || lexer->dialect == SONDE_SQL_OTHER || sonde_find(at + 1, end, "*/"))) &&
				(lexer->dialect == SONDE_SQL_SQLITE || !may_end_later(body, at));
		}
	}
	return false;
}

/* Read backwards, these cannot be told from the inside of a string. */
static bool may_have_comment(const char *start, const char *end, sonde_sql_dialect dialect)
{
	return dialect == SONDE_SQL_OTHER || sonde_find(start, end, "--") || sonde_find(start, end, "*/") ||
		sonde_find(start, end, "/*") || (dialect == SONDE_SQL_MYSQL && sonde_find(start, end, "#")) ||
		(dialect == SONDE_SQL_SQLITE && sonde_find(start, end, "["));
}

const char *sonde_sql_find_list_end(sonde_text tail, sonde_sql_dialect dialect, unsigned depth, bool rows)
{
	const char *start = tail.bytes, *end = start + tail.length, *found = NULL;
	unsigned open = 0;
	char quote = 0;

	if (may_have_comment(start, end, dialect)) {
		return NULL;
	}
	for (const char *at = end - 1; at > start; at--) {
		if (quote) {
			/* No backslash stands before an opening quote, in any mode. */
			quote = *at == quote && at[-1] != '\\' ? 0 : quote;
		} else if (*at == '\'' || *at == '"' || *at == '`') {
			quote = *at;
		} else if (*at == ')' || *at == ']') {
			found = ++open == depth ? at : found;
		} else if ((*at == '$' && (at + 1 == end || at[1] < '0' || at[1] > '9')) ||
			((*at == '(' || *at == '[') && open-- == 0)) {
			return NULL;
		}
	}
	if (found && rows && open < depth) {
		/* Between two rows, unless this was some other bracket. */
		return found + 1 < end && found[1] == ',' ? found : NULL;
	}
	return open >= depth ? found : NULL;
}
