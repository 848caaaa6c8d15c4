/* Which differences of a comparison are more than noise, in all of it or in one endpoint; what caused them; and what a
 * gate makes of that. docs/diff.md gives the method. */
#ifndef SONDE_ANALYSIS_VERDICT_H
#define SONDE_ANALYSIS_VERDICT_H

#include "analysis/operation_changes.h"

typedef struct {
	function_id function;
	uint32_t depth; /* of its deepest call */
	difference self, total;
	bool steady; /* the change of its total is not the work of a few requests */
} function_change;

typedef struct {
	const comparison *c;
	scope over;
	difference whole;
	/* What a gate judges, as a share of BEFORE: the whole's change beyond the machine's if that is real, else what its
	 * noise hides, else 0. */
	double change;
	bool hidden; /* the whole is noise, but parts of it really grew */
	bool rough; /* a side has too few samples to tell small changes from chance */
	ARRAY(function_change) functions;
	operation_changes operations;
	/* What best explains a growth, or a fall in the count of operations. Either may be missing. */
	function_change culprit;
	const operation_change *operation;
	frame_id asker; /* of that operation, in the side that describes it */

	/* Private. */
	double requests[SIDES], samples[SIDES], grains[SIDES]; /* see side */
	double row_risk; /* the chance that a row may have of being real by luck */
	bool clocked; /* the clocks give the whole exactly: samples only divide it */
} verdict;

/* Gives verdicts on one comparison. */
typedef struct {
	const comparison *c;
	estimates whole, functions, calls, time;
} judge;

typedef enum {
	GATE_PASSED,
	GATE_FAILED,
	GATE_UNJUDGED, /* too few samples */
} gate_result;

/* `ignored` is by side and by its operations; NULL for none. */
judge judge_new(const comparison *c, const bool *const ignored[SIDES]);
void judge_free(judge *of);

/* The scope is one of so many `peers`, which share the risk of a false alarm. */
verdict verdict_new(judge *by, scope over, size_t peers);
verdict verdict_of_all(const comparison *c);
void verdict_free(verdict *of);

/* Judges the total of each node as it does a function's. The tree is of the comparison's names, and has a node for each
 * stack with a value. The caller frees the result. */
difference *verdict_judge_tree(const verdict *v, const call_tree *calls);
/* Puts the real and large changes of self, or of total, first. */
void verdict_sort(verdict *v, bool self);
/* `limit` is a share. */
gate_result verdict_gate(const verdict *v, double limit);

#endif
