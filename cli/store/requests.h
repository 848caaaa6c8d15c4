/* Requests, added up by endpoint. A zeroed set is empty. */
#ifndef SONDE_STORE_REQUESTS_H
#define SONDE_STORE_REQUESTS_H

#include "store/visitor.h"

typedef struct {
	string_id name;
	int64_t count, failures; /* failures have a status from 500 */
	int64_t duration, cpu; /* sums */
	int64_t peak_memory; /* the largest */
	durations durations; /* of the finished ones */
	int64_t served; /* web requests and jobs */
	int64_t hosts; /* command-line runs that had served jobs */
} endpoint;

typedef struct {
	int64_t served, jobs, scripts, unfinished; /* served: web requests and jobs */
	int64_t in_workers; /* the jobs, and the web requests that are known to be a worker's */
	ARRAY(endpoint) endpoints;

	/* Private. */
	map places; /* by name: the endpoint's index + 1 */
	uint32_t job_process; /* of the last job, + 1 */
} requests;

void requests_add(requests *to, const profile_request *request);
void requests_add_batch(requests *to, const profile_batch *batch);
/* Frees `from`. */
void requests_merge(requests *into, requests *from, const profile_ids *ids);
/* Puts the busiest endpoint first, and sorts the durations. Nothing may be added afterwards. */
void requests_finish(requests *to);
void requests_free(requests *of);

/* All but the name and the list of durations. */
void endpoint_add_sums(endpoint *to, const endpoint *added);
/* By nearest rank; 0 if none has finished. */
int64_t endpoint_percentile(const endpoint *of, size_t percent);

#endif
