/* The opening lines of a report or a comparison, which the terminal and the page both show. */
#ifndef SONDE_OUTPUT_OVERVIEW_H
#define SONDE_OUTPUT_OVERVIEW_H

#include "analysis/analysis.h"
#include "output/terminal/screen.h"

typedef struct {
	const char *label; /* empty for more of the line before */
	screen_style style;
	char *text;
} overview_line;

typedef ARRAY(overview_line) overview;

overview overview_of_report(const analysis *a, profile_type type);
/* The same without what is about time and requests, for a view of nothing but paths. */
overview overview_of_retentions(const analysis *a);
/* What follows an amount of a counted type. */
const char *overview_counted_noun(profile_type type);
/* Takes over the text, and leaves out an empty one. */
void overview_add(overview *to, const char *label, screen_style style, char *text);
/* As a warning, unless it only says that history was read. */
void overview_add_caveat(overview *to, const char *code, const char *text);
/* Also frees the lines. */
void overview_print(overview lines, screen *out);

#endif
