#include "literals.h"

#define NAME_MAX_LENGTH 128
#define NESTING_MAX 16

enum {
	VARIABLE = 1,
	UNCHECKED_NAME,
	NAME,
	DEFINED,
};

/* True if it is new. */
static bool add(sonde_literals *literals, const void *address, uint32_t what)
{
	bool is_new = sonde_table_get(&literals->known, (uintptr_t) address) < what;

	if (address && is_new) {
		sonde_table_set(&literals->known, (uintptr_t) address, what);
	}
	return is_new;
}

/* Every string of one byte is the same one, wherever it came from. A statement or a sentence is no name. */
static void add_string(sonde_literals *literals, const zend_string *string)
{
	if (string && ZSTR_LEN(string) > 1 && ZSTR_LEN(string) <= NAME_MAX_LENGTH &&
		strcspn(ZSTR_VAL(string), " \t\r\n'\";") == ZSTR_LEN(string)) {
		add(literals, string, UNCHECKED_NAME);
	}
}

static void add_defined(sonde_literals *literals, const zend_string *string)
{
	if (string && !ZSTR_IS_INTERNED(string) && ZSTR_LEN(string) > 1 && ZSTR_LEN(string) <= NAME_MAX_LENGTH &&
		literals->defined_count < SONDE_DEFINED_MAX) {
		literals->defined[literals->defined_count++] = string;
	}
}

/* Gives each string in it to `take`. */
/* NOLINTNEXTLINE(misc-no-recursion): the nesting is bounded */
static void add_value(
	sonde_literals *literals, zval *value, void (*take)(sonde_literals *, const zend_string *), int nesting)
{
	zend_string *key;
	zval *element;

	if (Z_TYPE_P(value) == IS_STRING) {
		take(literals, Z_STR_P(value));
	} else if (Z_TYPE_P(value) == IS_ARRAY && nesting < NESTING_MAX && add(literals, Z_ARR_P(value), VARIABLE)) {
		ZEND_HASH_FOREACH_STR_KEY_VAL(Z_ARRVAL_P(value), key, element)
		{
			take(literals, key);
			add_value(literals, element, take, nesting + 1);
		}
		ZEND_HASH_FOREACH_END();
	}
}

static bool is_evaluated(const zend_string *file)
{
	return strstr(ZSTR_VAL(file), "eval()'d code") != NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as closures are written inside each other */
void sonde_literals_add_code(sonde_literals *literals, const zend_op_array *code)
{
	if (!ZEND_USER_CODE(code->type) || !add(literals, code->opcodes, VARIABLE) || is_evaluated(code->filename)) {
		return;
	}
	for (int i = 0; i < (int) code->last_literal; i++) {
		add_value(literals, &code->literals[i], add_string, 0);
	}
	for (int i = 0; i < (int) code->last_var; i++) {
		add(literals, code->vars[i], VARIABLE);
	}
	for (uint32_t i = 0; i < code->num_dynamic_func_defs; i++) {
		sonde_literals_add_code(literals, code->dynamic_func_defs[i]);
	}
}

static void add_functions(sonde_literals *literals, HashTable *functions)
{
	const zend_function *function;

	ZEND_HASH_FOREACH_PTR (functions, function) {
		sonde_literals_add_code(literals, &function->op_array);
	}
	ZEND_HASH_FOREACH_END();
}

/* A constant's expression may have been worked out at run time, so only what is interned will do there. */
static void add_class(sonde_literals *literals, zend_class_entry *class)
{
	zend_class_constant *constant;

	add_string(literals, class->name);
	if (class->type == ZEND_USER_CLASS && is_evaluated(class->info.user.filename)) {
		return;
	}
	add_functions(literals, &class->function_table);
	ZEND_HASH_FOREACH_PTR (&class->constants_table, constant) {
		if (Z_TYPE_INFO(constant->value) == IS_INTERNED_STRING_EX) {
			add_string(literals, Z_STR(constant->value));
		}
	}
	ZEND_HASH_FOREACH_END();
}

void sonde_literals_add_declared(sonde_literals *literals)
{
	zend_constant *constant;
	zend_class_entry *class;

	ZEND_HASH_FOREACH_PTR (EG(zend_constants), constant) {
		if (ZEND_CONSTANT_MODULE_NUMBER(constant) == PHP_USER_CONSTANT) {
			add_value(literals, &constant->value, add_defined, 0);
		}
	}
	ZEND_HASH_FOREACH_END();
	literals->knows_defined = literals->defined_count < SONDE_DEFINED_MAX;
	add_functions(literals, EG(function_table));
	ZEND_HASH_FOREACH_PTR (EG(class_table), class) {
		add_class(literals, class);
	}
	ZEND_HASH_FOREACH_END();
}

static bool may_hold_defined(const sonde_literals *literals, const zend_string *name)
{
	bool found = !literals->knows_defined;

	for (size_t i = 0; i < literals->defined_count && !found; i++) {
		const zend_string *value = literals->defined[i];
		found = memmem(ZSTR_VAL(name), ZSTR_LEN(name), ZSTR_VAL(value), ZSTR_LEN(value)) != NULL;
	}
	return found;
}

/* Few literals are ever asked for, so they are checked only then. */
static uint32_t kind_of(sonde_literals *literals, const zend_string *string)
{
	uint32_t kind = string ? sonde_table_get(&literals->known, (uintptr_t) string) : 0;

	if (kind == UNCHECKED_NAME) {
		kind = may_hold_defined(literals, string) ? DEFINED : NAME;
		add(literals, string, kind);
	}
	return kind;
}

const char *sonde_literals_name(sonde_literals *literals, const zend_string *key)
{
	return kind_of(literals, key) == NAME ? ZSTR_VAL(key) : NULL;
}

const char *sonde_literals_variable(sonde_literals *literals, const zend_string *name)
{
	uint32_t kind = kind_of(literals, name);

	return kind == NAME || kind == VARIABLE ? ZSTR_VAL(name) : NULL;
}
