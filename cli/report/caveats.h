/* Reasons not to take a report at face value. */
#ifndef SONDE_REPORT_CAVEATS_H
#define SONDE_REPORT_CAVEATS_H

#include "report/analysis.h"

typedef struct {
	const char *code; /* stable, for scripts */
	char *text;
} caveat;

typedef ARRAY(caveat) caveats;

caveats caveats_new(const analysis *a);
void caveats_free(caveats *of);

/* How many points a share may be off by chance: the widest 95% interval for that many samples. */
double caveats_margin(int64_t samples);

#endif
