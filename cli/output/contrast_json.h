/* Why requests were slow, for scripts. docs/findings.md describes it. */
#ifndef SONDE_OUTPUT_CONTRAST_JSON_H
#define SONDE_OUTPUT_CONTRAST_JSON_H

#include "analysis/explanation.h"
#include "output/json.h"

json_t *tails_json(const analysis *a, const explanation *of);
/* Null if there is none. */
json_t *story_json(const story *of);

#endif
