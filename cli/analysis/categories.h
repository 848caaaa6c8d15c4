/* Kinds of work that applications hand to a library, each charged to the first caller outside that library.
 * A stack is in at most one category: that of the library in which it ends. */
#ifndef SONDE_ANALYSIS_CATEGORIES_H
#define SONDE_ANALYSIS_CATEGORIES_H

#include "store/cells.h"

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

/* Where a stack is, with respect to the libraries. */
typedef struct {
	stack_id caller; /* the stack to charge, if a library is entered or was */
	uint8_t kind;
	uint8_t within; /* the library that the last `detour` frames have left */
	uint8_t detour;
	bool for_plugin; /* the caller is a plugin, which asks for all that libraries do beneath it */
} category_position;

/* By stack id. The caller frees it. */
category_position *categories_locate(const profile *p);
/* Who called a client's own layers, such as wpdb: they ask for nothing, even where only one statement passes through
 * them. For a stack that is in none, the stack itself. */
stack_id categories_outside_client(const category_position *positions, stack_id stack);
categories categories_new(const profile *p, const cells *values, measure what);
void categories_free(categories *of);
const char *category_name(category_kind kind);

#endif
