/* Takes the values out of an SQL statement. Any thread; nothing allocates. */
#ifndef SONDE_SQL_H
#define SONDE_SQL_H

#include "base.h"
#include "format/format.h"
#include "sql_dialect.h"

/* No more of a statement is read: its start, and a little of its end. */
#define SONDE_SQL_READ_MAX (64 << 10)

/* The statement's shape, in `buffer`, which has SONDE_STRING_MAX bytes. */
sonde_text sonde_sql_normalize(sonde_text statement, sonde_sql_dialect dialect, char *buffer);

#endif
