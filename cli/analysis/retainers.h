/* Who keeps the memory: the paths of some retentions, cut into the rows that a person would name. */
#ifndef SONDE_ANALYSIS_RETAINERS_H
#define SONDE_ANALYSIS_RETAINERS_H

#include "store/retentions.h"

#define RETAINER_CLASSES_MAX 3

typedef struct {
	char *path, *brief_path; /* the latter without namespaces */
	stack_id stack; /* of the path; 0 for a row that is none */
	const char *meaning; /* a constant, for a remainder such as [code]; NULL for a keeper */
	int64_t bytes, count;
	function_id classes[RETAINER_CLASSES_MAX]; /* of the objects that it holds, and then 0 */
	char *shared_with; /* a path that leads to much of it as well, or NULL */

	bool has_growth;
	int64_t growth; /* between each thread's first and last retention */
	double rate; /* per job, or else per second */
	bool per_endpoint; /* the rate counts only the jobs of `endpoint` */

	/* By the live heap's samples, if any fell on it. */
	frame_id site; /* that allocated the most */
	string_id endpoint; /* that allocated nearly all, or 0 */
} retainer;

typedef struct {
	ARRAY(retainer) all; /* the largest first; all but the row outside the heap add up to `bytes` */
	int64_t heaps, bytes;
	int64_t paired, jobs, duration; /* the heaps that have two retentions, and what lies between those */
	int64_t later_jobs; /* that these heaps went on to finish */
} retainers;

retainers retainers_new(profile *p, const thread_retentions *threads, size_t count);
void retainers_free(retainers *of);

/* "1,250 Closure, Order", or what a remainder is; perhaps empty. The caller frees it. */
char *retainer_holdings(const profile *p, const retainer *of);

/* What the rates are per. */
static inline const char *retainers_unit(const retainers *of)
{
	return of->jobs ? "job" : "second";
}

#endif
