/* Which cases an hour keeps. Stored ones and candidates compete alike; docs/history.md gives the rules. */
#ifndef SONDE_ARCHIVE_CURATION_H
#define SONDE_ARCHIVE_CURATION_H

#include "history/cases.h"

#define CURATION_DROPPED INT64_MAX

static inline int64_t curation_hour(const case_row *of)
{
	return history_floor(of->request.start, HISTORY_HOUR);
}

/* The reasons that a request can compete for. */
unsigned curation_reasons(const profile_request *request);

/* Both give each of an hour's rows its rank, which is CURATION_DROPPED if it is not to be kept. Requests lose the
 * reasons that they have no place for. A candidate's size is a guess. */
void curation_rank_requests(const profile *p, case_row **rows, size_t count);
/* Returns false if it dropped a whole thread. */
bool curation_rank_snapshots(case_row **rows, size_t count);

#endif
