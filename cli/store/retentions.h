/* What is kept of retentions: each thread's last, the first of the same heap, and those of the latest deaths. */
#ifndef SONDE_STORE_RETENTIONS_H
#define SONDE_STORE_RETENTIONS_H

#include "store/snapshot.h"

typedef struct {
	snapshot paths;
	sonde_retention_cause cause;
	int64_t outside; /* or -1 */
	ARRAY(profile_sharing) sharings;
	ARRAY(profile_origin) origins;
} retention;

typedef struct {
	retention first, last;
	bool paired; /* else it has only a last one */
	ranking jobs; /* that it finished between the two, by endpoint; 0 where that is unknown */
	int64_t later_jobs; /* and after the last */
} thread_retentions;

typedef struct {
	uint64_t thread;
	int64_t end;
	string_id endpoint;
} finished_job;

/* Zero it. */
typedef struct {
	ARRAY(thread_retentions) all;
	ARRAY(retention) deaths; /* the latest at memory_limit, in the order of time */
	int64_t count; /* that succeeded */
	int64_t longest_pause, longest_duration;
	ranking failures; /* by sentence */
	/* Private: of the current process. */
	ARRAY(retention) current;
	ARRAY(finished_job) jobs;
	string_id script;
} retentions;

void retentions_add(retentions *to, const profile_retention *added);
void retentions_add_request(retentions *to, const profile_request *request);
void retentions_end_process(retentions *to);
/* Empties `from`. */
void retentions_merge(retentions *into, retentions *from, const profile_ids *ids);
void retentions_free(retentions *of);

#endif
