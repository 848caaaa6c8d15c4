#include "rows.h"

#define CLASSES 2

/* An iterator of an unbuffered result gets these functions in place of its own, and stays the same object. */
typedef struct {
	zend_object_iterator_funcs timed;
	const zend_object_iterator_funcs *original;
	const sonde_rows *rows;
} iterator_functions;

static sonde_rows *classes[CLASSES];
static SONDE_THREAD_LOCAL iterator_functions functions[CLASSES];

static sonde_statement resume(const sonde_rows *rows, zend_object *result)
{
	const sonde_database_object *kept = sonde_operations_are_on() ? rows->find(result) : NULL;
	sonde_statement statement = {0};

	if (kept && kept->is_unbuffered) {
		statement = kept->latest;
		statement.call.start = sonde_now();
	}
	return statement;
}

/* The iterator, or whoever asks for one, holds the result. */
#define FETCH(rows, result, statement, step) \
	do { \
		bool fails = false; \
		SONDE_CALL_RUN((statement).call, 0, step, fails = !(statement).has_failed && (rows)->has_failed(result)); \
		(statement).has_failed |= fails; \
		sonde_database_update(result, &(statement)); \
	} while (0)

static void fetch(zend_object_iterator *iterator, void (*step)(zend_object_iterator *))
{
	const sonde_rows *rows = ((const iterator_functions *) iterator->funcs)->rows;
	zend_object *result = Z_OBJ(iterator->data);
	sonde_statement statement = resume(rows, result);

	if (statement.call.shape) {
		FETCH(rows, result, statement, step(iterator));
	} else {
		step(iterator);
	}
}

static void move_forward(zend_object_iterator *iterator)
{
	fetch(iterator, ((const iterator_functions *) iterator->funcs)->original->move_forward);
}

static void rewind_rows(zend_object_iterator *iterator)
{
	fetch(iterator, ((const iterator_functions *) iterator->funcs)->original->rewind);
}

static zend_never_inline size_t index_of(const zend_class_entry *class)
{
	size_t index = 0;

	while (index < CLASSES - 1 && !(classes[index]->entry && instanceof_function(class, classes[index]->entry))) {
		index++;
	}
	return index;
}

static zend_object_iterator *get_iterator(zend_class_entry *class, zval *value, int by_reference)
{
	size_t index = index_of(class);
	const sonde_rows *rows = classes[index];
	zend_object *result = Z_OBJ_P(value);
	sonde_statement statement = resume(rows, result);
	zend_object_iterator *volatile iterator = NULL;

	if (!statement.call.shape) {
		return rows->get_iterator(class, value, by_reference);
	}
	/* PDO fetches the first row here. */
	FETCH(rows, result, statement, iterator = rows->get_iterator(class, value, by_reference));

	iterator_functions *own = &functions[index];
	if (iterator && !own->original) {
		*own = (iterator_functions){*iterator->funcs, iterator->funcs, rows};
		own->timed.move_forward = move_forward;
		own->timed.rewind = own->original->rewind ? rewind_rows : NULL;
	}
	if (iterator && iterator->funcs == own->original && sonde_object_in(&iterator->data) == result) {
		iterator->funcs = &own->timed;
	}
	return iterator;
}

void sonde_rows_install(sonde_rows *rows)
{
	zend_class_entry *entry = zend_hash_str_find_ptr(CG(class_table), rows->class, strlen(rows->class));
	size_t index = classes[0] && classes[0] != rows;

	classes[index] = rows;
	rows->entry = entry;
	if (entry && entry->get_iterator && entry->get_iterator != get_iterator) {
		rows->get_iterator = entry->get_iterator;
		entry->get_iterator = get_iterator;
	}
}

void sonde_rows_remove(sonde_rows *rows)
{
	zend_class_entry *entry = zend_hash_str_find_ptr(CG(class_table), rows->class, strlen(rows->class));

	if (entry && entry->get_iterator == get_iterator) {
		entry->get_iterator = rows->get_iterator;
	}
}
