/* Finds where SQL's strings and comments end. Each function starts with the lexer at the opening mark. */
#ifndef SONDE_SQL_QUOTES_H
#define SONDE_SQL_QUOTES_H

#include "sql_cursor.h"

/* `escaped` is for E'', where backslashes escape in every mode. */
sonde_sql_token sonde_sql_skip_string(sonde_sql_lexer *lexer, bool escaped);
sonde_sql_token sonde_sql_skip_dollar_string(sonde_sql_lexer *lexer, size_t mark_length);
sonde_sql_token sonde_sql_skip_quoted(sonde_sql_lexer *lexer, char closing);
/* Both return false when unsure. */
bool sonde_sql_skip_line_comment(sonde_sql_lexer *lexer);
bool sonde_sql_skip_block_comment(sonde_sql_lexer *lexer);

/* Reads the end of a statement backwards, for the bracket that closes a list at this depth (1 is outermost), or one of
 * its rows. NULL unless the list reaches back to the start of `tail`. */
const char *sonde_sql_find_list_end(sonde_text tail, sonde_sql_dialect dialect, unsigned depth, bool rows);

#endif
