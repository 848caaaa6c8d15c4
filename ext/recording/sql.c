/* One pass settles nearly every statement. Another follows when the first shows that it assumed too much. */
#include "sql.h"
#include "sql_shaper.h"

static bool is_invalid(sonde_sql_lexer lexer)
{
	sonde_sql_token token;

	while ((token = sonde_sql_next(&lexer)) > SQL_INVALID) {
	}
	return token == SQL_INVALID;
}

/* Whether the statement makes sense to a server in the mode that reads backslashes the other way. */
static bool suits_other_mode(sonde_sql_lexer lexer)
{
	sonde_sql_token token;
	int depth = 0;

	lexer.backslashes = !lexer.backslashes;
	for (sonde_sql_token last = SQL_END; (token = sonde_sql_next(&lexer)) > SQL_INVALID; last = token) {
		depth += (token == SQL_OPEN) - (token == SQL_CLOSE);
		if (depth < 0 || (last == SQL_STRING && token == SQL_NAME && !lexer.spaced)) {
			return false;
		}
	}
	return token == SQL_UNSURE || (token == SQL_END && (depth == 0 || lexer.cut));
}

/* Whether what seems a string's closing quote could lie in a comment or in double quotes. */
static bool may_end_in_comment(sonde_text string)
{
	const char *end = string.bytes + string.length, *escape = memrchr(string.bytes, '\\', string.length);

	for (const char *at = escape ? escape + 2 : string.bytes; at + 1 < end; at++) {
		if (*at == '"' || (*at == '/' && at[1] == '*') || (*at == '-' && at[1] == '-')) {
			return true;
		}
	}
	return false;
}

/* If a backslash in this string was half of a character, strings and the text between them have changed places. The
 * last string then has no end, unless a comment or a quote of another kind hides a quote. */
static bool may_have_swapped(sonde_sql_lexer lexer, const char *string)
{
	for (lexer.at = string;;) {
		while (lexer.at < lexer.end && sonde_sql_first_bytes[(unsigned char) *lexer.at] == SQL_SPACE) {
			lexer.at++;
		}
		if (lexer.at == lexer.end) {
			return lexer.cut;
		}
		sonde_sql_token token = sonde_sql_next(&lexer);
		if (token <= SQL_INVALID || lexer.spaced || (token == SQL_QUOTED && !lexer.bytes) ||
			(token == SQL_STRING && may_end_in_comment(sonde_sql_text(&lexer)))) {
			return true;
		}
	}
}

static void stop_at(sonde_sql_pass *plan, const char *end)
{
	plan->lexer.end = end < plan->lexer.end ? end : plan->lexer.end;
	plan->lexer.cut = true;
	plan->tail.length = 0;
}

/* A server's mode decides whether backslashes escape. A reading is ruled out by a string that never ends, or a
 * backslash outside strings. If the usual one is, the statement may as well be cut, or hold a quote that was not
 * escaped, in any string. Returns whether the plan has changed. */
static bool settle_strings(sonde_sql_pass *plan, const sonde_sql_pass *first)
{
	const sonde_sql_lexer *found = &first->lexer;

	if (first->misquoted || (found->first_string && first->ending != SQL_END && is_invalid(plan->lexer))) {
		stop_at(plan, found->first_string);
		return true;
	}
	const char *doubt = found->first_doubt && suits_other_mode(plan->lexer) ? found->first_doubt : NULL;
	if (!doubt && found->first_halved && may_have_swapped(plan->lexer, found->first_halved)) {
		doubt = found->first_halved;
	}
	if (doubt) {
		stop_at(plan, doubt);
	}
	return doubt;
}

static sonde_sql_pass make_plan(sonde_text statement, sonde_sql_dialect dialect)
{
	const char *start = statement.bytes, *end = start + statement.length;
	sonde_sql_pass plan = {.lexer = {start, start, end, dialect, .backslashes = dialect == SONDE_SQL_MYSQL}};

	if (statement.length > SONDE_SQL_READ_MAX) {
		stop_at(&plan, start + SONDE_SQL_READ_MAX - SONDE_SQL_TAIL);
		plan.tail = (sonde_text){end - SONDE_SQL_TAIL, SONDE_SQL_TAIL};
	}
	return plan;
}

sonde_text sonde_sql_normalize(sonde_text statement, sonde_sql_dialect dialect, char *buffer)
{
	sonde_sql_pass plan = make_plan(statement, dialect);
	bool settled = false;

	/* Each of the four reasons to go round again arises once at most. */
	for (;;) {
		sonde_sql_pass pass = plan;
		sonde_text shape = sonde_sql_shape(&pass, buffer);

		if (pass.needs_ansi_quotes) {
			plan.lexer.ansi_quotes = true;
		} else if (pass.overflowed && !plan.shortens) {
			plan.shortens = true;
		} else if (!settled && settle_strings(&plan, &pass)) {
			settled = true;
		} else if (pass.trusted && !pass.quotes_tables) {
			plan.distrusts = true;
		} else {
			return shape;
		}
	}
}
