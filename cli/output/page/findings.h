/* The findings of `report --json`, with what the page needs to lead to their operations. */
#ifndef SONDE_PAGE_FINDINGS_H
#define SONDE_PAGE_FINDINGS_H

#include "analysis/analysis.h"
#include "output/json.h"
#include "read/query.h"

json_t *page_findings_json(const analysis *a, const query *what);

#endif
