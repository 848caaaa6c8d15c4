/* Something to fix, with its evidence. docs/findings.md says when each is raised. */
#ifndef SONDE_ANALYSIS_FINDING_H
#define SONDE_ANALYSIS_FINDING_H

#include "analysis/analysis.h"

/* X(id, the code for scripts, the title for people) */
#define FINDING_KINDS(X) \
	X(REPEATED_OPERATION, "repeated_operation", "Repeated operation") \
	X(SLOW_OPERATION, "slow_operation", "Slow operation") \
	X(LOCK, "lock", "Waiting for a lock") \
	X(TAIL, "tail", "Slow tail") \
	X(LEAK, "leak", "Leak") \
	X(MEMORY_LIMIT, "memory_limit", "Out of memory") \
	X(EXCEPTIONS, "exceptions", "Flood of exceptions") \
	X(GC, "gc", "Garbage collection") \
	X(COMPILATION, "compilation", "Compiling again") \
	X(AUTOLOADING, "autoloading", "Autoloading") \
	X(OVERLOADED, "overloaded", "Full machine")

typedef enum {
#define FINDING_ID(id, ...) FINDING_##id,
	FINDING_KINDS(FINDING_ID)
} finding_kind;

/* What was not measured, or does not apply, is 0. */
typedef struct {
	finding_kind kind;
	char *text; /* the evidence, in sentences */
	frame_id site; /* the line to change */
	string_id owner; /* of that line */
	int64_t time, bytes; /* at stake, in all */
	int64_t count; /* of exceptions, whose time is not measured */
	double weight; /* by which findings are ranked: about the share of all time, or of the heap */
	string_id endpoint; /* that it is worst in */
	operation_id operation;
	char *command; /* that shows more: "report --by operation", as shell words, without filters and inputs */
} finding;

typedef struct {
	ARRAY(finding) all; /* the weightiest first */
	char *doubt; /* sentences on what could not be judged, or NULL */
	bool enough_data; /* for an empty list to mean that nothing is wrong */
} findings;

const char *finding_code(finding_kind kind);
const char *finding_title(finding_kind kind);

#endif
