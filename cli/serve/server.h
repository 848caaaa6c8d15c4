/* The HTTP server. One thread runs it, and never reads a recording: see jobs.h. */
#ifndef SONDE_SERVE_SERVER_H
#define SONDE_SERVE_SERVER_H

#include "serve/config.h"

/* Serves until a signal asks it to stop. Returns false, having said why, if it cannot start. */
bool server_run(const serve_config *config);

#endif
