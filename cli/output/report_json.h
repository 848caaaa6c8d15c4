/* The report for scripts. docs/report-json.md describes it: fields may be added, but none may change its meaning. */
#ifndef SONDE_OUTPUT_REPORT_JSON_H
#define SONDE_OUTPUT_REPORT_JSON_H

#include "analysis/split.h"
#include "analysis/view.h"
#include "output/json.h"

/* All but the findings. */
json_t *report_json(const analysis *a, const view *how);

/* Parts that the page holds too. */
json_t *split_json(const time_split *of);
json_t *heap_json(const profile *p, const profile_heap *heap, size_t sites_max);
json_t *trend_json(const profile *p, const growth_trend *trend);
json_t *growth_json(const profile *p, const growth *of);

#endif
