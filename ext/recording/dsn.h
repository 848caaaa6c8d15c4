/* Finds the server in what a database's client was given to connect with. The result is host:port or a socket's path,
 * and is empty where the server cannot be told from a credential. Any thread; nothing allocates. */
#ifndef SONDE_DSN_H
#define SONDE_DSN_H

#include "base.h"
#include "format/format.h"

/* Each result is in `buffer`, which has SONDE_TARGET_MAX bytes. An empty host, port or socket is MySQL's default. */
sonde_text sonde_dsn_mysql_server(sonde_text host, sonde_text port, sonde_text socket, char *buffer);
/* What follows "mysql:". */
sonde_text sonde_dsn_mysql(sonde_text source, sonde_text default_socket, char *buffer);
/* Keywords or a URI, and libpq's environment for the rest. PDO also takes semicolons for spaces. */
sonde_text sonde_dsn_postgresql(sonde_text source, bool has_semicolons, char *buffer);
/* The file's base name without ids and tokens; empty for a database in memory. */
sonde_text sonde_dsn_sqlite(sonde_text path, char *buffer);

#endif
