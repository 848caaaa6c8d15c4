/* A REGEX that picks functions. It matches a name as PCRE2 or as plain text, so that App\Cart needs no escaping.
 * One with a slash is also tried on the function's file. viewer/src/model/search.ts follows the same rule. */
#ifndef SONDE_STORE_PATTERN_H
#define SONDE_STORE_PATTERN_H

#include "store/profile.h"

typedef struct pattern pattern;

/* Ends the command with a usage message that names the option, if the text is no pattern. Borrows the text.
 * Every pattern is tried on PHP's own names. Only an option's, whose name starts with a dash, is also tried on those of
 * hooks and templates: Sonde's own patterns are about libraries, which a hook may well be named after. */
pattern *pattern_new(const char *name, const char *text);
bool pattern_matches(pattern *wanted, const profile *p, function_id function);
/* Only by the name and the file that PHP gives it. */
bool pattern_matches_plainly(pattern *wanted, const profile *p, function_id function);
void pattern_free(pattern *wanted);

#endif
