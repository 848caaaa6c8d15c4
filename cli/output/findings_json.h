/* Findings, for scripts and for the page. */
#ifndef SONDE_OUTPUT_FINDINGS_JSON_H
#define SONDE_OUTPUT_FINDINGS_JSON_H

#include "analysis/finding.h"
#include "output/json.h"
#include "read/query.h"

/* An object with `findings`, `findings_doubt` and `enough_data`, as in docs/report-json.md. */
json_t *findings_json(const profile *p, const findings *of, const query *what);

#endif
