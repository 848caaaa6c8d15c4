/* What the clients of SQL databases share: servers, the shapes of statements, and calls that go on after their built-in
 * has returned. */
#ifndef SONDE_DATABASE_H
#define SONDE_DATABASE_H

#include "attachment.h"
#include "client.h"
#include "recording/sql.h"

#define SONDE_SET_AUTOCOMMIT "SET AUTOCOMMIT = ?"

typedef struct {
	sonde_shape *connect; /* has the target; NULL if Sonde did not see the connection being made */
	sonde_sql_dialect dialect;
} sonde_database;

/* A call that has been counted, to which more time can be added. It holds its shape, which is NULL if there was none.
 */
typedef struct {
	sonde_call call;
	bool has_failed;
} sonde_statement;

/* The attachment of a connection, a prepared statement or a result. Handles go round among objects of one class, so it
 * is overwritten rather than made anew. */
typedef struct {
	sonde_database database;
	sonde_statement latest;
	bool is_unbuffered; /* fetching rows makes the database work */
} sonde_database_object;

extern const sonde_attachment_type sonde_database_object_type;

static inline sonde_database_object *sonde_database_object_of(const zend_object *object)
{
	return object ? sonde_attached(object, &sonde_database_object_type) : NULL;
}

/* These lend shapes, as sonde_shape_define() does. */
sonde_database sonde_database_at(sonde_sql_dialect dialect, sonde_text target);
sonde_database sonde_database_of(const zend_object *object, sonde_sql_dialect dialect);
sonde_shape *sonde_database_shape(sonde_database database, sonde_text sql);
/* For one whose database was not known when it was read. Takes NULL. */
sonde_shape *sonde_database_retarget(sonde_database database, const sonde_shape *shape);
/* For the statement that a built-in sends by itself. The text is a constant, and is taken as it is. */
sonde_shape *sonde_database_command(sonde_database database, const char *text);
/* For one that names the table in an argument. NULL unless that is a string. */
sonde_shape *sonde_database_table_command(
	sonde_database database, const char *before, const zend_string *table, const char *after);

/* Whether a built-in that has just returned has failed. Where one is asked for, NULL stands for
 * sonde_threw_or_gave_false(). */
typedef bool (*sonde_failure_test)(INTERNAL_FUNCTION_PARAMETERS);
bool sonde_threw(INTERNAL_FUNCTION_PARAMETERS);

typedef enum {
	SONDE_DATABASE_EXECUTE,
	SONDE_DATABASE_PREPARE, /* counts only if it fails */
	SONDE_DATABASE_FETCH, /* never counts */
} sonde_database_step;

/* The next two call the original, and their result must go to sonde_database_keep(). A call that PHP refuses with an
 * Error has not reached the database, and is left out. */
sonde_statement sonde_database_run(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_shape *shape,
	sonde_database_step step, sonde_failure_test test);
/* The statement is the argument of this number. */
sonde_statement sonde_database_run_argument(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped,
	sonde_database database, uint32_t number, sonde_database_step step, sonde_failure_test test);

/* Calls the original as one execution of which nothing follows. */
void sonde_database_call(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_shape *shape);

/* Counts a statement that a driver has sent while it connected, and whose time is therefore that of `connect`. */
void sonde_database_count_init_command(sonde_shape *shape);

/* Makes the statement the object's latest, or with no object lets it go. Returns the attachment, or NULL. */
sonde_database_object *sonde_database_keep(const zend_object *object, sonde_statement statement, bool is_unbuffered);
/* The same for a call of the shape `connect`, whose target becomes the object's. */
void sonde_database_keep_connection(const zend_object *object, sonde_statement statement);
/* Gives a new object the database and the latest statement of the one that made it. Either may be NULL. */
void sonde_database_pass_on(const zend_object *from, const zend_object *to, bool is_unbuffered);

/* Calls the original as one more execution of the object's latest statement. Takes and returns its attachment, or NULL.
 */
sonde_database_object *sonde_database_execute(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped,
	const zend_object *object, const sonde_database_object *prepared);
/* Calls the original as more time of the object's latest statement. */
void sonde_database_continue(
	INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, const zend_object *object, sonde_failure_test test);
/* Puts back a copy of the object's latest statement. Returns the attachment, or NULL if that has another by now. */
sonde_database_object *sonde_database_update(const zend_object *object, const sonde_statement *statement);

/* A function of the library that an extension links, or NULL. Before other PHP threads exist. */
void *sonde_database_library_function(const char *extension, const char *name);

#endif
