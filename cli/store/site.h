/* The line of PHP code that a stack is at. Built-ins and markers have no source, so they stand at their caller's. */
#ifndef SONDE_STORE_SITE_H
#define SONDE_STORE_SITE_H

#include "store/profile.h"

static inline const profile_function *site_function(const profile *p, frame_id frame)
{
	return profile_function_at(p, profile_frame_at(p, frame)->function);
}

static inline bool site_has_source(const profile *p, frame_id frame)
{
	sonde_function_kind kind = site_function(p, frame)->kind;
	return kind == SONDE_FUNCTION_USER || kind == SONDE_FUNCTION_CLOSURE || kind == SONDE_FUNCTION_FILE;
}

/* The stack without the leaf that KEEP_DETAILS may have given it. */
static inline stack_id site_without_operation(const profile *p, stack_id stack)
{
	bool is_operation = site_function(p, p->stacks.items[stack].frame)->kind == SONDE_FUNCTION_OPERATION;
	return is_operation ? profile_stack_parent(p, stack) : stack;
}

/* The innermost frame with source; without one, the root. 0 for the empty stack. */
frame_id site_of(const profile *p, stack_id stack);

typedef struct {
	char text[4 * SONDE_STRING_MAX];
} site_text;

/* "Item::price  Cart/Item.php:12": the last directory tells files of one name apart, and the rest is noise. */
site_text site_describe(const profile *p, frame_id frame);
/* The function's name without its namespace, or a file's last two components. Arguments and templates stay whole. */
const char *site_short_name(const profile *p, function_id function);

#endif
