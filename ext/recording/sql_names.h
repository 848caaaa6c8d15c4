/* Tells SQL's names from values, and takes the generated parts out of them. Any thread; nothing allocates. */
#ifndef SONDE_SQL_NAMES_H
#define SONDE_SQL_NAMES_H

#include "fold.h"
#include "sql_lexer.h"

typedef enum {
	SQL_CLAUSE_NONE,
	SQL_CLAUSE_TABLES,
	SQL_CLAUSE_TARGET, /* of an INSERT */
	SQL_CLAUSE_LIST, /* of any length, as after IN */
	/* From here on a name is a column's. */
	SQL_CLAUSE_EXPRESSION,
	/* From here on a long one may be shortened. */
	SQL_CLAUSE_ROW,
	SQL_CLAUSE_RESULTS, /* after SELECT or BY */
	SQL_CLAUSE_COLUMNS, /* of an INSERT */
	SQL_CLAUSE_ASSIGNMENTS,
} sonde_sql_clause;

/* What a token in double quotes is. SQLite takes it for a string if no column has that name, and PostgreSQL gets such
 * strings by mistake. */
typedef enum {
	SQL_MAYBE_VALUE,
	SQL_LIKELY_NAME, /* if the statement's author quotes names this way */
	SQL_SURELY_NAME,
	SQL_TABLE_NAME, /* which shows that the author does */
} sonde_sql_verdict;

/* `before` has the last token before it, then the one before that. */
sonde_sql_verdict sonde_sql_judge_quoted(
	const sonde_sql_lexer *lexer, sonde_sql_clause clause, const sonde_sql_token before[2]);

bool sonde_sql_is_utf8(sonde_text name);
/* Adds no more bytes than the name has. A column keeps a short number, as in address_2. */
void sonde_sql_fold_name(sonde_draft *draft, sonde_text name, bool column);

#endif
