/* Who keeps the memory, for scripts and the page. */
#ifndef SONDE_OUTPUT_RETAINERS_JSON_H
#define SONDE_OUTPUT_RETAINERS_JSON_H

#include "analysis/retainers.h"
#include "output/json.h"

json_t *retainer_json(const profile *p, const retainer *of);
json_t *retainers_json(const profile *p, const retainers *of);
/* What the rows rest on. */
json_t *retentions_json(const retentions *taken, const retainers *found);

#endif
