/* Looks for all that is worth fixing. */
#ifndef SONDE_ANALYSIS_FINDINGS_H
#define SONDE_ANALYSIS_FINDINGS_H

#include "analysis/finding.h"
#include "read/reader.h"

/* `from` and `only` are what the analysis was read from: a slow tail takes another look at some of its requests. */
findings findings_new(const analysis *a, const catalog *from, const filter *only);
void findings_free(findings *of);

#endif
