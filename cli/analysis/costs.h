/* One type's value, summed by function, line, file or owner. Recursion counts once towards a total. */
#ifndef SONDE_ANALYSIS_COSTS_H
#define SONDE_ANALYSIS_COSTS_H

#include "store/model.h"
#include "store/ranking.h"

/* The call trie with one type's values, by stack id. It does not follow later reads into the profile. */
typedef struct {
	profile *p;
	size_t count;
	int64_t *self, *total; /* total[0] is the sum of all */
	stack_id *child, *sibling; /* only stacks that have a value are linked */
	function_id *namesake; /* by function id: the first of the same name, so that two releases count as one */
} costs;

costs costs_new(profile *p, const model *values, profile_type type);
void costs_free(costs *of);

static inline function_id costs_function(const costs *of, stack_id stack)
{
	return of->namesake[profile_stack_leaf(of->p, stack)->function];
}

/* These are ranked by self. */
ranking costs_by_function(const costs *of);
/* Keys are frames, files' strings and owners' strings. A built-in counts as the code that called it. */
ranking costs_by_line(const costs *of);
ranking costs_by_file(const costs *of);
ranking costs_by_owner(const costs *of);

/* By function id: whether it hands nearly all of its total to one other PHP function. The caller frees it. */
bool *costs_find_wrappers(const costs *of, const ranking *functions);

/* Around one function, ranked by total. Keys are the calling frames, the called functions, and its own frames. */
ranking costs_of_callers(const costs *of, function_id function);
ranking costs_of_callees(const costs *of, function_id function);
ranking costs_of_lines(const costs *of, function_id function);

#endif
