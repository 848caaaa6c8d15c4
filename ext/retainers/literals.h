/* The strings that the code spells, which are the only keys and names that a path may hold. Being interned is no
 * proof: PHP interns the keys of parse_str() and the names of a query's columns too. A string counts only if it is the
 * very one that the compiler made, of a file and not for eval(). */
#ifndef SONDE_LITERALS_H
#define SONDE_LITERALS_H

#include "engine/compat.h"
#include "table.h"

#define SONDE_DEFINED_MAX 4096

/* Zero it. */
typedef struct {
	sonde_table known; /* by address */
	/* What define() was given at run time. The compiler puts that into the literals of files that follow. */
	const zend_string *defined[SONDE_DEFINED_MAX];
	size_t defined_count;
	bool knows_defined;
} sonde_literals;

/* Those of all functions and classes. */
void sonde_literals_add_declared(sonde_literals *literals);
void sonde_literals_add_code(sonde_literals *literals, const zend_op_array *code);

/* The text of a key or a dynamic property, if it is spelled and is a name; else NULL. */
const char *sonde_literals_name(sonde_literals *literals, const zend_string *key);
/* The same for a variable or a constant. */
const char *sonde_literals_variable(sonde_literals *literals, const zend_string *name);

#endif
