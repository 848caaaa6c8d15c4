#include "literals.h"

#define NAME_MAX_LENGTH 128
#define NESTING_MAX 16

enum {
	VARIABLE = 1,
	NAME,
};

/* True if it is new. */
static bool add(sonde_table *literals, const void *address, uint32_t what)
{
	bool is_new = sonde_table_get(literals, (uintptr_t) address) < what;

	if (address && is_new) {
		sonde_table_set(literals, (uintptr_t) address, what);
	}
	return is_new;
}

/* Every string of one byte is the same one, wherever it came from. A statement or a sentence is no name. */
static void add_string(sonde_table *literals, const zend_string *string)
{
	if (string && ZSTR_LEN(string) > 1 && ZSTR_LEN(string) <= NAME_MAX_LENGTH &&
		strcspn(ZSTR_VAL(string), " \t\r\n'\";") == ZSTR_LEN(string)) {
		add(literals, string, NAME);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): the nesting is bounded */
static void add_value(sonde_table *literals, zval *value, int nesting)
{
	zend_string *key;
	zval *element;

	if (Z_TYPE_P(value) == IS_STRING) {
		add_string(literals, Z_STR_P(value));
	} else if (Z_TYPE_P(value) == IS_ARRAY && nesting < NESTING_MAX && add(literals, Z_ARR_P(value), VARIABLE)) {
		ZEND_HASH_FOREACH_STR_KEY_VAL(Z_ARRVAL_P(value), key, element)
		{
			add_string(literals, key);
			add_value(literals, element, nesting + 1);
		}
		ZEND_HASH_FOREACH_END();
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as closures are written inside each other */
void sonde_literals_add_code(sonde_table *literals, const zend_op_array *code)
{
	if (!ZEND_USER_CODE(code->type) || !add(literals, code->opcodes, VARIABLE)) {
		return;
	}
	for (int i = 0; i < (int) code->last_literal; i++) {
		add_value(literals, &code->literals[i], 0);
	}
	for (int i = 0; i < (int) code->last_var; i++) {
		add(literals, code->vars[i], VARIABLE);
	}
	for (uint32_t i = 0; i < code->num_dynamic_func_defs; i++) {
		sonde_literals_add_code(literals, code->dynamic_func_defs[i]);
	}
}

static void add_functions(sonde_table *literals, HashTable *functions)
{
	const zend_function *function;

	ZEND_HASH_FOREACH_PTR (functions, function) {
		sonde_literals_add_code(literals, &function->op_array);
	}
	ZEND_HASH_FOREACH_END();
}

/* A constant's expression may have been given the value of a define(), so only what is interned will do there. */
static void add_class(sonde_table *literals, zend_class_entry *class)
{
	zend_class_constant *constant;

	add_string(literals, class->name);
	add_functions(literals, &class->function_table);
	ZEND_HASH_FOREACH_PTR (&class->constants_table, constant) {
		if (Z_TYPE_INFO(constant->value) == IS_INTERNED_STRING_EX) {
			add_string(literals, Z_STR(constant->value));
		}
	}
	ZEND_HASH_FOREACH_END();
}

void sonde_literals_add_declared(sonde_table *literals)
{
	zend_class_entry *class;

	add_functions(literals, EG(function_table));
	ZEND_HASH_FOREACH_PTR (EG(class_table), class) {
		add_class(literals, class);
	}
	ZEND_HASH_FOREACH_END();
}

const char *sonde_literals_name(const sonde_table *literals, const zend_string *key)
{
	return key && sonde_table_get(literals, (uintptr_t) key) == NAME ? ZSTR_VAL(key) : NULL;
}

const char *sonde_literals_variable(const sonde_table *literals, const zend_string *name)
{
	return name && sonde_table_get(literals, (uintptr_t) name) ? ZSTR_VAL(name) : NULL;
}
