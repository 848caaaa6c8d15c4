/* The report for scripts. docs/report-json.md describes it: fields may be added, but none may change its meaning. */
#ifndef SONDE_OUTPUT_REPORT_JSON_H
#define SONDE_OUTPUT_REPORT_JSON_H

#include "analysis/view.h"

/* Writes to standard output. */
void report_json_write(const analysis *a, const view *how);

#endif
