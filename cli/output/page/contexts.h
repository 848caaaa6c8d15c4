/* The label sets that a page can filter by. Where there are too many, the lightest values of the labels with the most
 * values become "[other]". */
#ifndef SONDE_PAGE_CONTEXTS_H
#define SONDE_PAGE_CONTEXTS_H

#include "output/page/page.h"
#include "store/profile.h"

#define CONTEXTS_OTHER "[other]"

typedef struct {
	string_id key;
	size_t values, kept;
} page_label_key;

/* Zero it, and set `names`. */
typedef struct {
	profile *names;
	ARRAY(double) weights; /* by labels_id */
	ARRAY(page_label_key) keys;
	map places; /* key and value: the key's index, and the value's place by weight from 1 */
	ARRAY(uint32_t) ids; /* by labels_id: the context + 1 */
	intern_table sets; /* by context: its profile_labels */
} page_contexts;

/* All the weighing comes first, then the choice, then the ids. */
void contexts_weigh(page_contexts *contexts, labels_id labels, double weight);
void contexts_choose(page_contexts *contexts);
uint32_t contexts_id(page_contexts *contexts, labels_id labels);
/* Whether the value stays itself. */
bool contexts_keep(const page_contexts *contexts, const char *key, const char *value);

void contexts_write(const page_contexts *contexts, page *to);
void contexts_free(page_contexts *contexts);

#endif
