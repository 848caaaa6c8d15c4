/* Replaces the handlers of chosen built-ins. Nothing runs for any other call. */
#ifndef SONDE_WRAP_H
#define SONDE_WRAP_H

#include "compat.h"

typedef struct sonde_wrapped sonde_wrapped;

/* PHP thread. It must call `wrapped->original` exactly once, with the arguments as they are. */
#define SONDE_WRAPPER(name) void name(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped)
typedef SONDE_WRAPPER((*sonde_wrapper));

/* A row of a table, which ends with a zeroed one. Names are in lower case, and an alias needs a row of its own.
 * The function "*" is each public method of the class that has no row; a row without a wrapper only excludes. */
typedef struct {
	const char *class; /* NULL for a function. Built-in subclasses are included. */
	const char *function;
	sonde_wrapper wrapper;
	uintptr_t variant; /* for a wrapper that serves several rows */
} sonde_builtin;

struct sonde_wrapped {
	sonde_wrapper entry;
	zif_handler original;
	sonde_wrapper wrapper;
	uintptr_t variant;
};

/* Before other PHP threads have the built-ins, and once for each. A built-in that does not exist is left out, and so is
 * another extension's unless `only` is NULL. With a `gate`, that is called instead, and chooses between
 * `wrapped->wrapper` and the original. */
void sonde_wrap(const sonde_builtin *table, sonde_wrapper gate, const zend_module_entry *only);
/* Wraps the handlers that the extension `by` has put in the place of ours. Any other's may call ours, and stays. Only
 * for functions, and where PHP has one thread. */
void sonde_wrap_again(const sonde_builtin *table, sonde_wrapper gate, const zend_module_entry *by);
void sonde_unwrap_all(void);

/* An argument, counted from 1 and dereferenced; NULL if it was not given. */
static inline const zval *sonde_argument(zend_execute_data *execute_data, uint32_t number)
{
	zval *argument = number >= 1 && number <= ZEND_NUM_ARGS() ? ZEND_CALL_ARG(execute_data, number) : NULL;

	return argument && Z_ISREF_P(argument) ? Z_REFVAL_P(argument) : argument;
}

/* NULL unless the argument is a string. */
static inline zend_string *sonde_string_argument(zend_execute_data *execute_data, uint32_t number)
{
	const zval *argument = sonde_argument(execute_data, number);

	return argument && Z_TYPE_P(argument) == IS_STRING ? Z_STR_P(argument) : NULL;
}

#endif
