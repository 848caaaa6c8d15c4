/* Requests by endpoint, and the slowest ones with what they mostly did. */
#ifndef SONDE_ANALYSIS_REQUESTS_H
#define SONDE_ANALYSIS_REQUESTS_H

#include "store/visitor.h"
#include "store/ranking.h"

typedef struct {
	string_id name;
	int64_t count, failures; /* failures have a status from 500 */
	int64_t duration, cpu; /* sums */
	int64_t peak_memory; /* the largest */
	ARRAY(int64_t) durations; /* of the finished ones, sorted */
} endpoint;

typedef struct {
	profile_request request;
	function_id hottest; /* by self wall time; 0 if it has no samples */
	int64_t hottest_time;
} slow_request;

/* Zero it, and set `slowest_max`. */
typedef struct {
	size_t slowest_max;
	int64_t served, jobs, scripts, unfinished; /* served: web requests and jobs */
	ARRAY(endpoint) endpoints; /* by summed duration */
	ARRAY(slow_request) slowest;

	map endpoint_index;
	ranking leaves; /* of the current process's candidates for the slowest, by request and function */
} requests;

void requests_add(requests *to, const profile_request *request);
void requests_add_sample(requests *to, const profile *p, const profile_sample *sample);
void requests_end_process(requests *to, const profile_segment *last);
void requests_finish(requests *to);
void requests_free(requests *of);

/* By nearest rank; 0 if none has finished. */
int64_t endpoint_percentile(const endpoint *of, size_t percent);

#endif
