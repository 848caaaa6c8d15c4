/* Keeps `sonde archive` running on each directory that the server was given. Only the main thread calls these. */
#ifndef SONDE_SERVE_ARCHIVERS_H
#define SONDE_SERVE_ARCHIVERS_H

#include "serve/config.h"

typedef ARRAY(struct archiver) archivers;

archivers archivers_new(const serve_config *config);
/* Starts those that are due, and notices those that have ended. */
void archivers_tend(archivers *all);
/* Ends them. */
void archivers_free(archivers *all);

#endif
