/* The offline HTML pages. Both functions replace the file at `path` ("-" is standard output) only by a complete page,
 * say nothing if they succeed, and have said why if they fail. */
#ifndef SONDE_PAGE_HTML_H
#define SONDE_PAGE_HTML_H

#include "read/query.h"

typedef struct {
	bool source; /* --source: embed the lines around samples inside functions */
	filter_list path_maps; /* --map FROM=TO: files recorded under FROM are read from under TO */
} html_options;

/* Ends the command with a usage message if the text is not FROM=TO. `name` is the option. Borrows the text. */
void html_add_path_map(html_options *to, const char *name, const char *text);

/* Reads the query itself. The page holds every type, and opens with the query's. */
bool html_write_report(const char *path, const query *what, const html_options *options);

/* A stack's own cost on both sides, in the type's unit, already normalised. */
typedef struct {
	stack_id stack; /* may repeat */
	double before, after;
	double variance; /* of after - before, by chance alone; those of several stacks add up */
} html_diff_stack;

typedef struct {
	const profile *names; /* holds the stacks, in which matching functions have one id; lines are ignored */
	profile_type type;
	const char *before, *after; /* what to call the sides */
	bool per_request;
	const html_diff_stack *stacks;
	size_t count;
	/* A change counts as noise unless it is more than `threshold` standard deviations, and more than `least_share` (0
	 * to 1) of the larger of its two values. */
	double threshold, least_share;
} html_diff;

bool html_write_diff(const char *path, const html_diff *diff);

#endif
