/* Asks a built-in for a number that its extension keeps in a private structure. PHP thread; errno is kept. */
#ifndef SONDE_GETTER_H
#define SONDE_GETTER_H

#include "engine/compat.h"

/* The name is in lower case, and is looked up each time, since a pool's `disable_functions` frees a function. The
 * getter must be sure to take these arguments, of which there are two at most, and must neither allocate nor change
 * anything. `object` is NULL for a function. -1 if there is no such built-in, or its answer is no number. */
double sonde_getter_ask(
	const HashTable *functions, const char *name, zend_object *object, const zval *arguments, uint32_t count);

#endif
