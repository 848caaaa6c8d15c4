/* One pass over a statement's tokens, which writes its shape. Any thread; nothing allocates. */
#ifndef SONDE_SQL_SHAPER_H
#define SONDE_SQL_SHAPER_H

#include "sql_lexer.h"

typedef struct {
	sonde_sql_lexer lexer;
	sonde_text tail; /* the statement's last bytes, if the lexer stops short of them */
	bool shortens; /* long lists of columns */
	bool distrusts; /* double quotes, where they only likely hold a name */

	/* What the pass found. */
	sonde_sql_token ending;
	bool overflowed, misquoted;
	bool needs_ansi_quotes;
	bool trusted, quotes_tables;
} sonde_sql_pass;

sonde_text sonde_sql_shape(sonde_sql_pass *pass, char *buffer);

#endif
