/* The requests that `sonde top` lists as running, for the live viewer. */
#ifndef SONDE_OUTPUT_RUNNING_JSON_H
#define SONDE_OUTPUT_RUNNING_JSON_H

#include "analysis/window.h"
#include "output/json.h"

json_t *running_json(const window *w);

#endif
