/* PDO with any driver. Its structures are read as its own header gives them. */
#include "recording/dsn.h"
#include "rows.h"

#if __has_include("ext/pdo/php_pdo_driver.h")
#include "ext/pdo/php_pdo_driver.h"

/* pdo_mysql installs no header. */
#define MYSQL_USE_BUFFERED_QUERY PDO_ATTR_DRIVER_SPECIFIC
#define MYSQL_INIT_COMMAND (PDO_ATTR_DRIVER_SPECIFIC + 2)

/* Calls of prepare() and query() that have not returned. Within one, a subclass's constructor can use the new statement
 * while its handle still has an older one's attachment. */
static SONDE_THREAD_LOCAL uint32_t making;

static sonde_sql_dialect dialect_of(sonde_text driver)
{
	static const char *const drivers[] = {
		[SONDE_SQL_MYSQL] = "mysql", [SONDE_SQL_POSTGRESQL] = "pgsql", [SONDE_SQL_SQLITE] = "sqlite"};

	for (size_t dialect = 0; dialect < SONDE_COUNT(drivers); dialect++) {
		if (sonde_text_equals(driver, sonde_text_of(drivers[dialect]))) {
			return dialect;
		}
	}
	return SONDE_SQL_OTHER;
}

/* Other drivers quote their passwords in ways of their own, so they get no target. */
static sonde_database database_from(sonde_text driver, sonde_text source)
{
	sonde_sql_dialect dialect = dialect_of(driver);
	sonde_text target = sonde_text_of(NULL);
	char buffer[SONDE_TARGET_MAX];

	if (dialect == SONDE_SQL_MYSQL) {
		target = sonde_dsn_mysql(source, sonde_text_of(INI_STR("pdo_mysql.default_socket")), buffer);
	} else if (dialect == SONDE_SQL_POSTGRESQL) {
		target = sonde_dsn_postgresql(source, true, buffer);
	} else if (dialect == SONDE_SQL_SQLITE) {
		target = sonde_dsn_sqlite(source, buffer);
	}
	return sonde_database_at(dialect, target);
}

/* Without a colon, it names one in php.ini. */
static sonde_database database_from_dsn(const zend_string *dsn)
{
	char *text = dsn ? (char *) ZSTR_VAL(dsn) : "", setting[512];

	if (!strchr(text, ':')) {
		snprintf(setting, sizeof(setting), "pdo.dsn.%s", text);
		cfg_get_string(setting, &text);
	}
	const char *colon = text ? strchr(text, ':') : NULL;
	return database_from(
		(sonde_text){colon ? text : "", colon ? colon - text : 0}, sonde_text_of(colon ? colon + 1 : ""));
}

static sonde_database database_from_handle(const pdo_dbh_t *dbh)
{
	return database_from(sonde_text_of(dbh->driver ? dbh->driver->driver_name : NULL), sonde_text_of(dbh->data_source));
}

static sonde_database_object *attach_connection(zend_object *pdo, bool is_unbuffered)
{
	sonde_database_object *connection = sonde_attach(pdo, &sonde_database_object_type);

	if (connection) {
		connection->database = database_from_handle(php_pdo_dbh_fetch_inner(pdo));
		connection->is_unbuffered = is_unbuffered;
		sonde_shape_hold(connection->database.connect);
	}
	return connection;
}

static sonde_database_object *connection_of(zend_object *pdo)
{
	sonde_database_object *connection = sonde_database_object_of(pdo);

	return connection ? connection : attach_connection(pdo, false);
}

static sonde_database database_of(zend_object *pdo)
{
	const sonde_database_object *connection = connection_of(pdo);

	return connection ? connection->database : (sonde_database){NULL, SONDE_SQL_OTHER};
}

static const zval *option(const zval *options, zend_ulong number)
{
	return options && Z_TYPE_P(options) == IS_ARRAY ? zend_hash_index_find_deref(Z_ARR_P(options), number) : NULL;
}

static SONDE_WRAPPER(open_connection)
{
	uint32_t persistent_before = zend_hash_num_elements(&EG(persistent_list));
	sonde_shape *shape = database_from_dsn(sonde_string_argument(execute_data, 1)).connect;

	sonde_database_call(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, shape);

	zend_object *pdo = sonde_object_in(Z_TYPE(EX(This)) == IS_OBJECT ? ZEND_THIS : return_value);
	const zval *options = sonde_argument(execute_data, 4);
	if (!pdo) {
		return;
	}
	attach_connection(pdo, option(options, PDO_ATTR_PREFETCH));
	bool is_reused = php_pdo_dbh_fetch_inner(pdo)->is_persistent &&
		zend_hash_num_elements(&EG(persistent_list)) == persistent_before;
	sonde_database database = database_of(pdo);
	const zval *command = database.dialect == SONDE_SQL_MYSQL ? option(options, MYSQL_INIT_COMMAND) : NULL;
	if (!EG(exception) && !is_reused && command && Z_TYPE_P(command) == IS_STRING && Z_STRLEN_P(command) > 0) {
		sonde_database_count_init_command(sonde_database_shape(database, sonde_text_from(Z_STR_P(command))));
	}
}

static bool mysql_is_unbuffered(pdo_dbh_t *dbh)
{
	zval is_buffered;

	return dbh->methods->get_attribute(dbh, MYSQL_USE_BUFFERED_QUERY, &is_buffered) == 1 &&
		(Z_TYPE(is_buffered) == IS_FALSE || (Z_TYPE(is_buffered) == IS_LONG && Z_LVAL(is_buffered) == 0));
}

/* PostgreSQL's rows come one by one only from a cursor, or where prefetching is off. */
static sonde_database_object *keep_statement(
	zend_object *object, sonde_statement statement, sonde_sql_dialect dialect, bool may_be_lazy)
{
	bool is_unbuffered = dialect == SONDE_SQL_MYSQL
		? object && mysql_is_unbuffered(php_pdo_stmt_fetch_object(object)->dbh)
		: dialect != SONDE_SQL_POSTGRESQL || may_be_lazy;
	sonde_database_object *kept = sonde_database_keep(object, statement, is_unbuffered);

	if (kept) {
		kept->database.dialect = dialect;
	}
	return kept;
}

/* The variant is the step. */
static SONDE_WRAPPER(make_statement)
{
	zend_object *pdo = Z_OBJ_P(ZEND_THIS);
	sonde_database database = database_of(pdo);

	making++;
	sonde_statement statement =
		sonde_database_run_argument(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, database, 1, wrapped->variant, NULL);
	making--;

	const sonde_database_object *connection = sonde_database_object_of(pdo);
	const zval *options = sonde_argument(execute_data, 2);
	keep_statement(sonde_object_in(return_value), statement, database.dialect,
		(connection && connection->is_unbuffered) || option(options, PDO_ATTR_CURSOR) ||
			option(options, PDO_ATTR_PREFETCH));
}

/* For a statement whose making was not seen, or has not ended. */
static zend_never_inline sonde_database_object *adopt(zend_object *object, sonde_database_object *kept)
{
	const pdo_stmt_t *stmt = php_pdo_stmt_fetch_object(object);
	sonde_database database = database_from_handle(stmt->dbh);
	sonde_shape *shape = sonde_database_shape(database, sonde_text_from(stmt->query_string));

	if (kept && kept->latest.call.shape == shape) {
		return kept;
	}
	sonde_statement statement = {sonde_call_start_uncounted(shape), false};
	sonde_shape_hold(statement.call.shape);
	return keep_statement(object, statement, database.dialect, true);
}

static inline sonde_database_object *find_statement(zend_object *object)
{
	if (!php_pdo_stmt_fetch_object(object)->dbh) {
		return NULL;
	}
	sonde_database_object *kept = sonde_database_object_of(object);
	return kept && !(making && object->ce->constructor) ? kept : adopt(object, kept);
}

static SONDE_WRAPPER(execute)
{
	zend_object *object = Z_OBJ_P(ZEND_THIS);
	sonde_database_object *kept =
		sonde_database_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, object, find_statement(object));

	if (kept && kept->database.dialect == SONDE_SQL_MYSQL && kept->latest.call.shape) {
		kept->is_unbuffered = mysql_is_unbuffered(php_pdo_stmt_fetch_object(object)->dbh);
	}
}

/* Neither false, which ends the rows, nor an exception, which may be a callback's, tells. */
static bool has_error(zend_object *object)
{
	const char *code = php_pdo_stmt_fetch_object(object)->error_code;

	return *code && memcmp(code, PDO_ERR_NONE, sizeof(PDO_ERR_NONE) - 1) != 0;
}

static bool fetch_failed(INTERNAL_FUNCTION_PARAMETERS)
{
	return has_error(Z_OBJ_P(ZEND_THIS));
}

/* The variant says that it asks the server even if rows are buffered. */
static SONDE_WRAPPER(fetch)
{
	const sonde_database_object *kept = find_statement(Z_OBJ_P(ZEND_THIS));

	if (kept && (kept->is_unbuffered || wrapped->variant)) {
		sonde_database_continue(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, Z_OBJ_P(ZEND_THIS), fetch_failed);
	} else {
		wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
}

static SONDE_WRAPPER(exec)
{
	sonde_database_keep(NULL,
		sonde_database_run_argument(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, database_of(Z_OBJ_P(ZEND_THIS)), 1,
			SONDE_DATABASE_EXECUTE, NULL),
		false);
}

static SONDE_WRAPPER(command)
{
	sonde_database_call(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		sonde_database_command(database_of(Z_OBJ_P(ZEND_THIS)), (const char *) wrapped->variant));
}

static SONDE_WRAPPER(copy)
{
	sonde_database_call(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		sonde_database_table_command(database_of(Z_OBJ_P(ZEND_THIS)), "COPY ", sonde_string_argument(execute_data, 1),
			(const char *) wrapped->variant));
}

/* Only PostgreSQL has to be asked. */
static SONDE_WRAPPER(last_insert_id)
{
	sonde_database database = database_of(Z_OBJ_P(ZEND_THIS));
	const char *text = sonde_string_argument(execute_data, 1) ? "SELECT CURRVAL(?)" : "SELECT LASTVAL()";

	sonde_database_call(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		database.dialect == SONDE_SQL_POSTGRESQL ? sonde_database_command(database, text) : NULL);
}

static SONDE_WRAPPER(set_attribute)
{
	const zval *name = sonde_argument(execute_data, 1), *value = sonde_argument(execute_data, 2);
	zend_long number = value && Z_TYPE_P(name) == IS_LONG ? Z_LVAL_P(name) : -1;
	sonde_database_object *connection = connection_of(Z_OBJ_P(ZEND_THIS));
	sonde_shape *shape = NULL;

	if (connection && number == PDO_ATTR_PREFETCH) {
		connection->is_unbuffered = true;
	} else if (connection && number == PDO_ATTR_AUTOCOMMIT && connection->database.dialect == SONDE_SQL_MYSQL) {
		bool is_on = Z_TYPE_P(value) == IS_TRUE || (Z_TYPE_P(value) == IS_LONG && Z_LVAL_P(value) != 0);
		if (is_on != Z_PDO_DBH_P(ZEND_THIS)->auto_commit) {
			shape = sonde_database_command(connection->database, SONDE_SET_AUTOCOMMIT);
		}
	}
	sonde_database_call(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, shape);
}

static const sonde_builtin builtins[] = {
	{"pdo", "__construct", open_connection},
	{"pdo", "connect", open_connection},
	{"pdo", "prepare", make_statement, SONDE_DATABASE_PREPARE},
	{"pdo", "query", make_statement, SONDE_DATABASE_EXECUTE},
	{"pdo", "exec", exec},
	{"pdo", "begintransaction", command, (uintptr_t) "BEGIN"},
	{"pdo", "commit", command, (uintptr_t) "COMMIT"},
	{"pdo", "rollback", command, (uintptr_t) "ROLLBACK"},
	{"pdo", "lastinsertid", last_insert_id},
	{"pdo", "setattribute", set_attribute},
	{"pdo\\pgsql", "copyfromarray", copy, (uintptr_t) " FROM STDIN"},
	{"pdo\\pgsql", "copyfromfile", copy, (uintptr_t) " FROM STDIN"},
	{"pdo\\pgsql", "copytoarray", copy, (uintptr_t) " TO STDOUT"},
	{"pdo\\pgsql", "copytofile", copy, (uintptr_t) " TO STDOUT"},
	{"pdostatement", "execute", execute},
	{"pdostatement", "fetch", fetch},
	{"pdostatement", "fetchall", fetch},
	{"pdostatement", "fetchcolumn", fetch},
	{"pdostatement", "fetchobject", fetch},
	{"pdostatement", "closecursor", fetch},
	{"pdostatement", "nextrowset", fetch, true},
	{0},
};

static sonde_rows rows = {"pdostatement", find_statement, has_error};

static void wrap_rows(void)
{
	sonde_rows_install(&rows);
}

static void remove_rows(void)
{
	sonde_rows_remove(&rows);
}

static void end_request(void)
{
	making = 0;
}

const sonde_client sonde_client_pdo = {
	.builtins = builtins, .wrap = wrap_rows, .remove = remove_rows, .end_request = end_request};
#else
const sonde_client sonde_client_pdo = {0};
#endif
