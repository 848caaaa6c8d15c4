/* One pass settles nearly every statement. Another follows when the first shows that it assumed too much. */
#include "sql.h"
#include "sql_shaper.h"

/* Of SONDE_SQL_READ_MAX, this much is read at the end of a longer statement. */
#define TAIL_LENGTH 2048

static bool is_invalid(sonde_sql_lexer lexer, bool backslashes)
{
	sonde_sql_token token;

	lexer.backslashes = backslashes;
	while ((token = sonde_sql_next(&lexer)) > SQL_INVALID) {
	}
	return token == SQL_INVALID;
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

	if (found->first_string && first->ending != SQL_END && is_invalid(plan->lexer, found->backslashes)) {
		stop_at(plan, found->first_string);
		return true;
	}
	if (found->first_doubt && !is_invalid(plan->lexer, !found->backslashes)) {
		stop_at(plan, found->first_doubt);
		return true;
	}
	return false;
}

static sonde_sql_pass make_plan(sonde_text statement, sonde_sql_dialect dialect)
{
	const char *start = statement.bytes, *end = start + statement.length;
	sonde_sql_pass plan = {.lexer = {start, start, end, dialect, .backslashes = dialect == SONDE_SQL_MYSQL}};

	if (statement.length > SONDE_SQL_READ_MAX) {
		stop_at(&plan, start + SONDE_SQL_READ_MAX - TAIL_LENGTH);
		plan.tail = (sonde_text){end - TAIL_LENGTH, TAIL_LENGTH};
	}
	return plan;
}

sonde_text sonde_sql_normalize(sonde_text statement, sonde_sql_dialect dialect, char *buffer)
{
	sonde_sql_pass plan = make_plan(statement, dialect);
	bool settled = false;

	/* Each of the three reasons to go round again arises once at most. */
	for (;;) {
		sonde_sql_pass pass = plan;
		sonde_text shape = sonde_sql_shape(&pass, buffer);

		if (pass.overflowed && !plan.shortens) {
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
