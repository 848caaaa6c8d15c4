/* The pg_ functions. Their results are always buffered. A connection's latest statement gets the time of whatever waits
 * for it later. */
#include "database.h"
#include "recording/dsn.h"

#include <errno.h>

#define PGSQL_DML_EXEC (1 << 9)
#define PGSQL_DML_ASYNC (1 << 10)
#define PGRES_BAD_RESPONSE 5
#define PGRES_FATAL_ERROR 7

#define NAMES 1024
#define NAME_PROBES 8

typedef struct {
	uint64_t key; /* of the name and the connection's handle */
	sonde_shape *shape;
} named_statement;

static SONDE_THREAD_LOCAL named_statement *names;
/* The last connection that was asked for. It may be gone, so it is not kept by its address. */
static SONDE_THREAD_LOCAL uint32_t default_handle;
static int (*result_status)(const void *result);

/* Many may be called without their connection, and then have fewer than `count` arguments. */
static zend_object *connection_in(zend_execute_data *execute_data, uint32_t count)
{
	if (ZEND_NUM_ARGS() >= count) {
		return sonde_object_in(sonde_argument(execute_data, 1));
	}
	zend_object *object = default_handle ? EG(objects_store).object_buckets[default_handle] : NULL;
	return object && IS_OBJ_VALID(object) ? object : NULL;
}

/* The number that this argument of the long form has in this call. */
static uint32_t position(zend_execute_data *execute_data, uint32_t count, uint32_t number)
{
	return number - (ZEND_NUM_ARGS() < count);
}

static sonde_database database_in(zend_execute_data *execute_data, uint32_t count)
{
	return sonde_database_of(connection_in(execute_data, count), SONDE_SQL_POSTGRESQL);
}

/* The connection is looked for again, since PHP code may have closed the default one. */
static void keep(zend_execute_data *execute_data, uint32_t count, sonde_statement statement)
{
	zend_object *connection = connection_in(execute_data, count);

	sonde_database_keep(statement.call.shape ? connection : NULL, statement, false);
}

static SONDE_WRAPPER(open_connection)
{
	const zend_string *source = sonde_string_argument(execute_data, 1);
	char buffer[SONDE_TARGET_MAX];
	sonde_text target = source ? sonde_dsn_postgresql(sonde_text_from(source), false, buffer) : sonde_text_of(NULL);
	sonde_statement statement = sonde_database_run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		sonde_database_at(SONDE_SQL_POSTGRESQL, target).connect, SONDE_DATABASE_EXECUTE, NULL);
	zend_object *connection = sonde_object_in(return_value);

	sonde_database_keep_connection(connection, statement);
	default_handle = connection ? connection->handle : default_handle;
}

/* In these, the variant is the number of arguments of the long form. */
static SONDE_WRAPPER(query)
{
	uint32_t count = wrapped->variant;

	keep(execute_data, count,
		sonde_database_run_argument(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, database_in(execute_data, count),
			position(execute_data, count, 2), SONDE_DATABASE_EXECUTE, NULL));
}

/* 0 if the call has no connection or no name. */
static uint64_t name_in(zend_execute_data *execute_data)
{
	const zend_object *connection = connection_in(execute_data, 3);
	const zend_string *name = sonde_string_argument(execute_data, position(execute_data, 3, 2));

	return connection && name ? sonde_hash(connection->handle, sonde_text_from(name)) : 0;
}

/* The name's entry, a free one, or else the one to give up. */
static named_statement *entry_of(uint64_t key)
{
	for (size_t probe = 0; probe < NAME_PROBES; probe++) {
		named_statement *entry = &names[(key + probe) % NAMES];
		if (entry->key == key || !entry->key) {
			return entry;
		}
	}
	return &names[key % NAMES];
}

static SONDE_WRAPPER(prepare)
{
	sonde_statement statement = sonde_database_run_argument(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		database_in(execute_data, 3), position(execute_data, 3, 3), SONDE_DATABASE_PREPARE, NULL);
	uint64_t key = statement.call.shape && !statement.has_failed ? name_in(execute_data) : 0;
	int saved = errno;

	if (key && (names || (names = calloc(NAMES, sizeof(*names))))) {
		named_statement *entry = entry_of(key);
		sonde_shape_release(entry->shape);
		*entry = (named_statement){key, sonde_shape_hold(statement.call.shape)};
	}
	errno = saved;
	keep(execute_data, 3, statement);
}

static void run(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, uint32_t count, sonde_shape *shape,
	sonde_failure_test test)
{
	keep(execute_data, count,
		sonde_database_run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, shape, SONDE_DATABASE_EXECUTE, test));
}

/* A statement may have been prepared in SQL, or by an earlier request. Its name may be made from data. */
static SONDE_WRAPPER(execute)
{
	uint64_t key = name_in(execute_data);
	const named_statement *entry = key && names ? entry_of(key) : NULL;

	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, 3,
		entry && entry->key == key ? entry->shape : sonde_database_command(database_in(execute_data, 3), "EXECUTE ?"),
		NULL);
}

static SONDE_WRAPPER(command)
{
	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, 1,
		sonde_database_command(database_in(execute_data, 1), (const char *) wrapped->variant), NULL);
}

static bool gave_minus_one(INTERNAL_FUNCTION_PARAMETERS)
{
	return EG(exception) || (Z_TYPE_P(return_value) == IS_LONG && Z_LVAL_P(return_value) == -1);
}

static SONDE_WRAPPER(set_encoding)
{
	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, 2,
		sonde_database_command(database_in(execute_data, 2), "SET client_encoding TO ?"), gave_minus_one);
}

/* The columns are left out, since they are an array's keys. */
typedef struct {
	const char *before, *after;
	uint32_t flags; /* the number of the argument that can say not to send the statement */
} table_command;

static SONDE_WRAPPER(on_table)
{
	const table_command *form = (const table_command *) wrapped->variant;
	const zval *flags = sonde_argument(execute_data, form->flags);
	bool is_sent = !flags || Z_TYPE_P(flags) != IS_LONG || (Z_LVAL_P(flags) & (PGSQL_DML_EXEC | PGSQL_DML_ASYNC));

	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, 1,
		sonde_database_table_command(database_in(execute_data, 1), form->before,
			is_sent ? sonde_string_argument(execute_data, 2) : NULL, form->after),
		NULL);
}

/* A failure comes as a result too. Its object begins with libpq's connection and result. */
static bool gave_error(INTERNAL_FUNCTION_PARAMETERS)
{
	const zend_object *result = sonde_object_in(return_value);

	if (!result || !result_status || result->handlers->offset < 2 * (int) sizeof(void *)) {
		return EG(exception);
	}
	int status = result_status(((void *const *) ((const char *) result - result->handlers->offset))[1]);
	return status == PGRES_BAD_RESPONSE || status == PGRES_FATAL_ERROR;
}

static SONDE_WRAPPER(get_result)
{
	sonde_database_continue(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, connection_in(execute_data, 1), gave_error);
}

static SONDE_WRAPPER(go_on)
{
	sonde_database_continue(
		INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, connection_in(execute_data, wrapped->variant), NULL);
}

static const table_command inserting = {"INSERT INTO ", "", 4}, updating = {"UPDATE ", "", 5},
						   deleting = {"DELETE FROM ", "", 4}, selecting = {"SELECT * FROM ", ""},
						   copying_from = {"COPY ", " FROM STDIN"}, copying_to = {"COPY ", " TO STDOUT"};

static const sonde_builtin builtins[] = {
	{NULL, "pg_connect", open_connection},
	{NULL, "pg_pconnect", open_connection},
	{NULL, "pg_connection_reset", command, (uintptr_t) "connect"},
	{NULL, "pg_ping", command, (uintptr_t) "SELECT ?"},
	{NULL, "pg_set_client_encoding", set_encoding},
	{NULL, "pg_setclientencoding", set_encoding},
	{NULL, "pg_query", query, 2},
	{NULL, "pg_exec", query, 2},
	{NULL, "pg_query_params", query, 3},
	{NULL, "pg_send_query", query, 2},
	{NULL, "pg_send_query_params", query, 3},
	{NULL, "pg_prepare", prepare},
	{NULL, "pg_send_prepare", prepare},
	{NULL, "pg_execute", execute},
	{NULL, "pg_send_execute", execute},
	{NULL, "pg_insert", on_table, (uintptr_t) &inserting},
	{NULL, "pg_update", on_table, (uintptr_t) &updating},
	{NULL, "pg_delete", on_table, (uintptr_t) &deleting},
	{NULL, "pg_select", on_table, (uintptr_t) &selecting},
	{NULL, "pg_copy_from", on_table, (uintptr_t) &copying_from},
	{NULL, "pg_copy_to", on_table, (uintptr_t) &copying_to},
	{NULL, "pg_get_result", get_result},
	{NULL, "pg_connect_poll", go_on, 1},
	{NULL, "pg_flush", go_on, 1},
	{NULL, "pg_put_line", go_on, 2},
	{NULL, "pg_end_copy", go_on, 1},
	{NULL, "pg_put_copy_data", go_on, 1},
	{NULL, "pg_put_copy_end", go_on, 1},
	{0},
};

static void find_library(void)
{
	result_status = (int (*)(const void *)) sonde_database_library_function("pgsql", "PQresultStatus");
}

static void end_request(void)
{
	for (size_t i = 0; names && i < NAMES; i++) {
		sonde_shape_release(names[i].shape);
	}
	free(names);
	names = NULL;
	default_handle = 0;
}

const sonde_client sonde_client_pgsql = {.builtins = builtins, .wrap = find_library, .end_request = end_request};
