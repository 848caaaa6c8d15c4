/* Takes the values out of an SQL statement. Any thread; nothing allocates. */
#ifndef SONDE_SQL_H
#define SONDE_SQL_H

#include "base.h"
#include "format/format.h"
#include "sql_dialect.h"

/* No more of a statement is read. Of a longer one, that includes so much of its end. */
#define SONDE_SQL_READ_MAX (64 << 10)
#define SONDE_SQL_TAIL 2048

/* A hash of all that the statement's shape depends on. */
static inline uint64_t sonde_sql_hash(uint64_t hash, sonde_text statement)
{
	if (__builtin_expect(statement.length > SONDE_SQL_READ_MAX, 0)) {
		const char *tail = statement.bytes + statement.length - SONDE_SQL_TAIL;
		hash = sonde_quick_hash(hash, (sonde_text){tail, SONDE_SQL_TAIL});
		statement.length = SONDE_SQL_READ_MAX - SONDE_SQL_TAIL;
	}
	return sonde_quick_hash(hash, statement);
}

/* The statement's shape, in `buffer`, which has SONDE_STRING_MAX bytes. */
sonde_text sonde_sql_normalize(sonde_text statement, sonde_sql_dialect dialect, char *buffer);

#endif
