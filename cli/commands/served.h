/* What the verbs need in order to answer as children of `sonde serve`. */
#ifndef SONDE_COMMANDS_SERVED_H
#define SONDE_COMMANDS_SERVED_H

#include "read/presence.h"
#include "read/query.h"

typedef enum {
	SERVED_JSON, /* as with --json */
	SERVED_VIEW, /* for the live viewer */
	SERVED_PAGE, /* as with --html */
} served_form;

/* A spool that is empty, or not there yet, is no failure to these. They end the command if nothing can be read. */
aggregate *served_read(query *what, const aggregate_shape *shape);
presences served_presences(query *what);

#endif
