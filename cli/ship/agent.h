#ifndef SONDE_SHIP_AGENT_H
#define SONDE_SHIP_AGENT_H

#include "ship/config.h"

/* Ships the spool once, or until a signal. Returns a STATUS_ of util/message.h. */
int agent_run(const agent_config *config);

#endif
