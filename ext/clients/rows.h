/* Gives the time that foreach spends fetching an unbuffered result to its statement. No built-in is called then. */
#ifndef SONDE_ROWS_H
#define SONDE_ROWS_H

#include "database.h"

/* One for each class of results. */
typedef struct {
	const char *class; /* in lower case */
	/* The result's attachment, or NULL. */
	sonde_database_object *(*find)(zend_object *result);
	bool (*has_failed)(zend_object *result);
	/* Set by sonde_rows_install(). */
	zend_class_entry *entry;
	zend_object_iterator *(*get_iterator)(zend_class_entry *class, zval *result, int by_reference);
} sonde_rows;

/* As a client's `wrap`, since subclasses in opcache keep the address. A class that does not exist is left out. */
void sonde_rows_install(sonde_rows *rows);
void sonde_rows_remove(sonde_rows *rows);

#endif
