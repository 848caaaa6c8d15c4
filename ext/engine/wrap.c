#include "wrap.h"
#include "recording/log.h"

#include <dlfcn.h>

/* Each wrapped handler gets an entry point of its own. The frame could not say which one was meant: subclasses,
 * closures and other extensions all call copies of a handler. */
#define ENTRIES 02000

static sonde_wrapped all[ENTRIES];
static size_t used;
static uintptr_t lowest = UINTPTR_MAX, highest; /* of the entry points in use */

/* The numbers are octal. */
/* clang-format off */
#define EIGHT(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) DO(n##5) DO(n##6) DO(n##7)
#define SIXTY_FOUR(DO, n) EIGHT(DO, n##0) EIGHT(DO, n##1) EIGHT(DO, n##2) EIGHT(DO, n##3) \
	EIGHT(DO, n##4) EIGHT(DO, n##5) EIGHT(DO, n##6) EIGHT(DO, n##7)
#define FIVE_TWELVE(DO, n) SIXTY_FOUR(DO, n##0) SIXTY_FOUR(DO, n##1) SIXTY_FOUR(DO, n##2) SIXTY_FOUR(DO, n##3) \
	SIXTY_FOUR(DO, n##4) SIXTY_FOUR(DO, n##5) SIXTY_FOUR(DO, n##6) SIXTY_FOUR(DO, n##7)
#define EACH_ENTRY(DO) FIVE_TWELVE(DO, 00) FIVE_TWELVE(DO, 01)

#define DEFINE(n) static ZEND_NAMED_FUNCTION(enter_##n) { all[n].entry(INTERNAL_FUNCTION_PARAM_PASSTHRU, &all[n]); }
#define LIST(n) enter_##n,
EACH_ENTRY(DEFINE)
static const zif_handler entries[] = {EACH_ENTRY(LIST)};
/* clang-format on */

_Static_assert(SONDE_COUNT(entries) == ENTRIES, "each has an entry point");

typedef struct {
	const sonde_builtin *table;
	sonde_wrapper gate;
	const zend_module_entry *only;
} order;

/* Only the entries from `first` on are used again. */
static void wrap(zend_function *function, const sonde_builtin *row, const order *of, size_t first)
{
	if (!function || function->type != ZEND_INTERNAL_FUNCTION || !function->internal_function.handler ||
		(of->only && function->internal_function.module != of->only)) {
		return;
	}
	zif_handler *handler = &function->internal_function.handler;
	size_t at = first;

	while (at < used && entries[at] != *handler && (all[at].original != *handler || all[at].wrapper != row->wrapper)) {
		at++;
	}
	if (at == ENTRIES) {
		sonde_log_note(SONDE_LOG_WARNING, NULL, "too many built-ins to wrap, so some operations are not recorded");
		return;
	}
	if (at == used) {
		all[used++] = (sonde_wrapped){of->gate ? of->gate : row->wrapper, *handler, row->wrapper, row->variant};
		lowest = SONDE_MIN(lowest, (uintptr_t) entries[at]);
		highest = SONDE_MAX(highest, (uintptr_t) entries[at]);
	}
	*handler = entries[at];
}

static bool has_row(const sonde_builtin *table, const char *class, const zend_string *name)
{
	for (; table->function; table++) {
		if (table->class && strcmp(table->class, class) == 0 && strcmp(table->function, ZSTR_VAL(name)) == 0) {
			return true;
		}
	}
	return false;
}

static bool is_chosen(
	const sonde_builtin *table, const sonde_builtin *row, const zend_string *name, const zend_function *method)
{
	return (method->common.fn_flags & ZEND_ACC_PUBLIC) && !has_row(table, row->class, name);
}

/* A class has its own copy of each method that it inherits. */
static void wrap_methods(
	const sonde_builtin *row, const order *of, const zend_class_entry *base, zend_class_entry *class, size_t first)
{
	zend_string *name;
	zend_function *method;

	if (strcmp(row->function, "*") != 0) {
		wrap(zend_hash_str_find_ptr(&class->function_table, row->function, strlen(row->function)), row, of, first);
		return;
	}
	ZEND_HASH_FOREACH_STR_KEY_PTR(&class->function_table, name, method)
	{
		if (method->common.scope == base && is_chosen(of->table, row, name, method)) {
			wrap(method, row, of, first);
		}
	}
	ZEND_HASH_FOREACH_END();
}

typedef struct {
	const char *name;
	size_t count;
	zend_class_entry *members[16]; /* the class first */
} family;

static void find_family(family *found, const char *name)
{
	zend_class_entry *base = zend_hash_str_find_ptr(CG(class_table), name, strlen(name)), *class;

	*found = (family){name, base != NULL, {base}};
	if (!base) {
		return;
	}
	ZEND_HASH_FOREACH_PTR (CG(class_table), class) {
		if (class->type == ZEND_INTERNAL_CLASS && class->parent && instanceof_function(class->parent, base) &&
			found->count < SONDE_COUNT(found->members)) {
			found->members[found->count++] = class;
		}
	}
	ZEND_HASH_FOREACH_END();
}

void sonde_wrap(const sonde_builtin *table, sonde_wrapper gate, const zend_module_entry *only)
{
	const order *of = &(order){table, gate, only};
	family classes = {""};

	for (const sonde_builtin *row = table; row->function; row++) {
		size_t first = used;
		if (row->wrapper && !row->class) {
			wrap(zend_hash_str_find_ptr(CG(function_table), row->function, strlen(row->function)), row, of, first);
		} else if (row->wrapper) {
			if (strcmp(classes.name, row->class) != 0) {
				find_family(&classes, row->class);
			}
			for (size_t i = 0; i < classes.count; i++) {
				wrap_methods(row, of, classes.members[0], classes.members[i], first);
			}
		}
	}
}

static const void *library_of(const void *code)
{
	Dl_info found;
	return dladdr(code, &found) ? found.dli_fbase : NULL;
}

void sonde_wrap_again(const sonde_builtin *table, sonde_wrapper gate, const zend_module_entry *by)
{
	for (const sonde_builtin *row = table; row->function; row++) {
		zend_function *function = zend_hash_str_find_ptr(CG(function_table), row->function, strlen(row->function));
		if (function && function->type == ZEND_INTERNAL_FUNCTION &&
			library_of(function->internal_function.handler) == library_of(by->module_startup_func)) {
			wrap(function, row, &(order){table, gate}, 0);
		}
	}
}

/* Where someone has wrapped after us, taking ours out would take theirs too. */
static void unwrap_table(HashTable *functions)
{
	zend_function *function;

	ZEND_HASH_FOREACH_PTR (functions, function) {
		zif_handler *handler = &function->internal_function.handler;
		bool near = function->type == ZEND_INTERNAL_FUNCTION && (uintptr_t) *handler - lowest <= highest - lowest;
		for (size_t at = used; near && at-- > 0;) {
			if (*handler == entries[at]) {
				*handler = all[at].original;
			}
		}
	}
	ZEND_HASH_FOREACH_END();
}

/* The tables are searched, since other extensions may have been unloaded with their functions. */
void sonde_unwrap_all(void)
{
	zend_class_entry *class;

	if (used == 0) {
		return;
	}
	unwrap_table(CG(function_table));
	ZEND_HASH_FOREACH_PTR (CG(class_table), class) {
		if (class->type == ZEND_INTERNAL_CLASS) {
			unwrap_table(&class->function_table);
		}
	}
	ZEND_HASH_FOREACH_END();
	used = 0;
}
