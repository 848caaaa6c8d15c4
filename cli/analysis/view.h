/* What the user asked a report to show, beyond the query. */
#ifndef SONDE_ANALYSIS_VIEW_H
#define SONDE_ANALYSIS_VIEW_H

#include "analysis/analysis.h"

typedef enum {
	GROUP_NONE,
	GROUP_FUNCTION,
	GROUP_LINE,
	GROUP_FILE,
	GROUP_OWNER,
	GROUP_OPERATION,
	GROUP_LABEL,
} view_grouping;

#define VIEW_GROUPINGS "function, line, file, owner, operation, endpoint or label:KEY"

typedef struct {
	size_t rows; /* of a table */
	view_grouping grouping;
	const char *label; /* the key, for GROUP_LABEL */
	function_id function; /* to show callers and callees of, or 0 */
} view;

/* Borrows the text. */
bool view_parse_grouping(view *into, const char *text);
/* Keys are functions for GROUP_FUNCTION, frames for GROUP_LINE, and strings otherwise. */
ranking view_groups(const view *how, const analysis *a);
/* The function of this name, or else the costliest that matches it as a pattern; 0 if none has a value.
 * Asking for do_action makes the call tree's do_action(init) and its like into that one function. */
function_id view_find_function(const analysis *a, const char *text, size_t *matches);

static inline size_t view_tree_rows(const view *how)
{
	return 3 * how->rows;
}

#endif
