/* A call tree, summed by function, line, file or owner. Recursion counts once towards a total. */
#ifndef SONDE_ANALYSIS_COSTS_H
#define SONDE_ANALYSIS_COSTS_H

#include "analysis/call_tree.h"

/* These are ranked by self. */
ranking costs_by_function(const call_tree *of);
/* Keys are frames, files' strings and owners' strings. A built-in counts as the code that called it. */
ranking costs_by_line(const call_tree *of);
ranking costs_by_file(const call_tree *of);
ranking costs_by_owner(const call_tree *of);

/* The first `limit` functions by total. If there are many, as in a framework, that leaves out the wrappers, which hand
 * nearly all of their total to one other PHP function; `crowded` says so. */
ranking costs_without_wrappers(const call_tree *of, const ranking *functions, size_t limit, bool *crowded);

/* Around one function, ranked by total. Keys are the calling frames, the called functions, and its own frames. */
ranking costs_of_callers(const call_tree *of, function_id function);
ranking costs_of_callees(const call_tree *of, function_id function);
ranking costs_of_lines(const call_tree *of, function_id function);

/* The call graph, by MAP_KEY(calling frame, called function), where function 0 stands for the frame's own cost. A call
 * of a function that is already on the stack has 0, so the calls of a function add up to its total. */
map costs_of_calls(const call_tree *of);

#endif
