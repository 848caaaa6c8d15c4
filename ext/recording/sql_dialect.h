/* Databases differ in how they quote and comment. */
#ifndef SONDE_SQL_DIALECT_H
#define SONDE_SQL_DIALECT_H

typedef enum {
	SONDE_SQL_MYSQL,
	SONDE_SQL_POSTGRESQL,
	SONDE_SQL_SQLITE,
	SONDE_SQL_OTHER, /* keeps only what every dialect reads alike */
} sonde_sql_dialect;

#endif
