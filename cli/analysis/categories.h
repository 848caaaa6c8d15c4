/* Kinds of work that applications hand to a library, each charged to the first caller outside that library.
 * A stack is in at most one category: that of the library in which it ends. */
#ifndef SONDE_ANALYSIS_CATEGORIES_H
#define SONDE_ANALYSIS_CATEGORIES_H

#include "analysis/costs.h"

typedef enum {
	CATEGORY_NONE,
	CATEGORY_DATABASE,
	CATEGORY_CACHE,
	CATEGORY_HTTP,
	CATEGORY_FILES,
	CATEGORY_PROCESSES,
	CATEGORY_AUTOLOADING,
	CATEGORY_COMPILATION,
	CATEGORY_GC,
	CATEGORY_COUNT,
} category_kind;

typedef struct {
	category_kind kind;
	int64_t value;
	ranking callers; /* by frame, ranked */
} category;

/* Those with a value, largest first. */
typedef ARRAY(category) categories;

categories categories_new(const costs *of);
void categories_free(categories *of);
const char *category_name(category_kind kind);

#endif
