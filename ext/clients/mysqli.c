/* mysqli. A function takes as its first argument the object that its method is called on. A link's latest statement
 * gets the time of whatever reads its results later. */
#include "recording/dsn.h"
#include "rows.h"

#include "zend_exceptions.h"

#define MYSQLI_USE_RESULT 1
#define MYSQLI_INIT_COMMAND 3

static zend_string *errno_name;

static bool is_method(zend_execute_data *execute_data)
{
	return Z_TYPE(EX(This)) == IS_OBJECT;
}

static zend_object *subject(zend_execute_data *execute_data)
{
	return is_method(execute_data) ? Z_OBJ_P(ZEND_THIS) : sonde_object_in(sonde_argument(execute_data, 1));
}

/* The number that a method's argument has in this call. */
static uint32_t position(zend_execute_data *execute_data, uint32_t number)
{
	return number + !is_method(execute_data);
}

static sonde_database database_of(const zend_object *object)
{
	return sonde_database_of(object, SONDE_SQL_MYSQL);
}

static zend_long integer_in(const zval *argument)
{
	return argument && Z_TYPE_P(argument) == IS_LONG ? Z_LVAL_P(argument) : 0;
}

/* A call that was refused changes nothing. */
static void keep(const zend_object *object, sonde_statement statement, bool is_unbuffered)
{
	sonde_database_keep(statement.call.shape ? object : NULL, statement, is_unbuffered);
}

/* Some give false when there is merely nothing more. Links and statements answer for "errno" in C, before any subclass.
 */
static bool has_error(INTERNAL_FUNCTION_PARAMETERS)
{
	if (EG(exception) || Z_TYPE_P(return_value) != IS_FALSE) {
		return EG(exception);
	}
	zend_object *object = subject(execute_data);
	zval room, *code = object->handlers->read_property(object, errno_name, BP_VAR_IS, NULL, &room);
	return integer_in(code) != 0;
}

/* An argument as it is given, or the setting that stands in for it. `digits` has MAX_LENGTH_OF_LONG bytes. */
static sonde_text part_of_address(const zval *argument, const char *setting, char *digits)
{
	if (argument && Z_TYPE_P(argument) == IS_STRING && Z_STRLEN_P(argument) > 0) {
		return sonde_text_from(Z_STR_P(argument));
	}
	if (integer_in(argument) != 0) {
		return sonde_text_of(zend_print_long_to_buf(digits + MAX_LENGTH_OF_LONG - 1, Z_LVAL_P(argument)));
	}
	if (argument && Z_TYPE_P(argument) > IS_LONG && Z_TYPE_P(argument) != IS_STRING) {
		return sonde_text_of("?"); /* which is part of no address */
	}
	return sonde_text_of(zend_ini_string((char *) setting, strlen(setting), 0));
}

static sonde_shape *connect_shape(zend_execute_data *execute_data, uint32_t first, bool *is_persistent)
{
	char digits[3][MAX_LENGTH_OF_LONG], buffer[SONDE_TARGET_MAX];
	sonde_text host = part_of_address(sonde_argument(execute_data, first), "mysqli.default_host", digits[0]);
	sonde_text port = part_of_address(sonde_argument(execute_data, first + 4), "mysqli.default_port", digits[1]);
	sonde_text socket = part_of_address(sonde_argument(execute_data, first + 5), "mysqli.default_socket", digits[2]);

	*is_persistent = host.length > 2 && strncasecmp(host.bytes, "p:", 2) == 0;
	if (*is_persistent) {
		host = (sonde_text){host.bytes + 2, host.length - 2};
	}
	return sonde_database_at(SONDE_SQL_MYSQL, sonde_dsn_mysql_server(host, port, socket, buffer)).connect;
}

/* The attachment of a link until it connects. The shapes have no target yet. */
typedef struct {
	uint32_t count;
	sonde_shape *shapes[8];
} init_commands;

static void release_init_commands(void *attachment)
{
	const init_commands *commands = attachment;

	for (uint32_t i = 0; i < commands->count; i++) {
		sonde_shape_release(commands->shapes[i]);
	}
}

static const sonde_attachment_type init_commands_type = {sizeof(init_commands), release_init_commands};

static SONDE_WRAPPER(init_link)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	const zend_object *link = is_method(execute_data) ? Z_OBJ_P(ZEND_THIS) : sonde_object_in(return_value);
	if (link) {
		sonde_detach(link);
	}
}

static SONDE_WRAPPER(set_option)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	const zend_object *link = subject(execute_data);
	sonde_text sql = sonde_text_from(sonde_string_argument(execute_data, position(execute_data, 2)));
	if (Z_TYPE_P(return_value) != IS_TRUE || sonde_database_object_of(link) ||
		integer_in(sonde_argument(execute_data, position(execute_data, 1))) != MYSQLI_INIT_COMMAND) {
		return;
	}
	init_commands *commands = sonde_attached(link, &init_commands_type);
	if ((commands || (commands = sonde_attach(link, &init_commands_type))) &&
		commands->count < SONDE_COUNT(commands->shapes)) {
		commands->shapes[commands->count++] = sonde_shape_hold(sonde_database_shape(database_of(NULL), sql));
	}
}

/* The variant is the number of the host's argument. */
static SONDE_WRAPPER(open_link)
{
	uint32_t persistent_before = zend_hash_num_elements(&EG(persistent_list));
	bool is_persistent;
	sonde_statement statement = sonde_database_run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		connect_shape(execute_data, wrapped->variant, &is_persistent), SONDE_DATABASE_EXECUTE, NULL);
	bool is_made = !is_method(execute_data) && wrapped->variant == 1;
	const zend_object *link = is_made ? sonde_object_in(return_value) : subject(execute_data);
	bool is_reused = is_persistent && zend_hash_num_elements(&EG(persistent_list)) == persistent_before;
	const init_commands *commands = link && !is_made ? sonde_attached(link, &init_commands_type) : NULL;

	for (uint32_t i = 0; commands && statement.call.shape && !statement.has_failed && !is_reused && i < commands->count;
		 i++) {
		sonde_database_count_init_command(
			sonde_database_retarget((sonde_database){statement.call.shape, SONDE_SQL_MYSQL}, commands->shapes[i]));
	}
	sonde_database_keep_connection(link, statement);
}

/* With no arguments, it does not connect. The handle's last link may have left commands behind. */
static SONDE_WRAPPER(construct_link)
{
	if (ZEND_NUM_ARGS() == 0) {
		init_link(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped);
		return;
	}
	if (!sonde_database_object_of(Z_OBJ_P(ZEND_THIS))) {
		sonde_detach(Z_OBJ_P(ZEND_THIS));
	}
	open_link(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped);
}

static SONDE_WRAPPER(command)
{
	sonde_database_call(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		sonde_database_command(database_of(subject(execute_data)), (const char *) wrapped->variant));
}

static void give_result(const zend_object *from, const zend_object *result, bool is_unbuffered)
{
	sonde_database_object *stale;

	if (is_unbuffered) {
		sonde_database_pass_on(from, result, true);
	} else if ((stale = sonde_database_object_of(result))) {
		stale->is_unbuffered = false;
	}
}

/* The variant says that a mode may follow the statement. */
static SONDE_WRAPPER(query)
{
	zend_object *link = subject(execute_data);
	sonde_statement statement = sonde_database_run_argument(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		database_of(link), position(execute_data, 1), SONDE_DATABASE_EXECUTE, NULL);
	bool is_unbuffered =
		wrapped->variant && (integer_in(sonde_argument(execute_data, position(execute_data, 2))) & MYSQLI_USE_RESULT);

	keep(link, statement, is_unbuffered);
	give_result(link, sonde_object_in(return_value), is_unbuffered);
}

typedef enum {
	BUFFERED,
	UNBUFFERED,
	AS_QUERIED,
} result_mode;

/* Of a link or a statement. The variant is the mode of the result, if it makes one. */
static SONDE_WRAPPER(read_result)
{
	zend_object *object = subject(execute_data);

	sonde_database_continue(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, object, has_error);

	sonde_database_object *kept = sonde_database_object_of(object);
	bool is_unbuffered = wrapped->variant == AS_QUERIED ? kept && kept->is_unbuffered : wrapped->variant == UNBUFFERED;
	if (kept) {
		kept->is_unbuffered = is_unbuffered;
	}
	give_result(object, sonde_object_in(return_value), is_unbuffered);
}

static SONDE_WRAPPER(construct_result)
{
	zend_object *link = sonde_object_in(sonde_argument(execute_data, 1));

	sonde_database_continue(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, link, sonde_threw);
	give_result(
		link, Z_OBJ_P(ZEND_THIS), !EG(exception) && integer_in(sonde_argument(execute_data, 2)) == MYSQLI_USE_RESULT);
}

static SONDE_WRAPPER(make_metadata)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	give_result(NULL, sonde_object_in(return_value), false);
}

/* The wait goes to the first link's statement. The call may free that link. */
static SONDE_WRAPPER(poll_links)
{
	const zval *links = sonde_argument(execute_data, 1);
	HashPosition first = 0;
	zval *link = links && Z_TYPE_P(links) == IS_ARRAY ? zend_hash_get_current_data_ex(Z_ARR_P(links), &first) : NULL;
	const sonde_database_object *kept =
		sonde_database_object_of(sonde_object_in(link && Z_ISREF_P(link) ? Z_REFVAL_P(link) : link));
	sonde_call call = kept ? kept->latest.call : (sonde_call){0};

	call.start = sonde_now();
	SONDE_CALL_RUN(call, 0, wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU), false);
}

static SONDE_WRAPPER(init_statement)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	sonde_database_pass_on(subject(execute_data), sonde_object_in(return_value), false);
}

static SONDE_WRAPPER(prepare)
{
	zend_object *link = subject(execute_data);
	sonde_statement statement = sonde_database_run_argument(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		database_of(link), position(execute_data, 1), SONDE_DATABASE_PREPARE, NULL);

	sonde_database_pass_on(link, sonde_object_in(return_value), false);
	sonde_database_keep(sonde_object_in(return_value), statement, false);
}

static SONDE_WRAPPER(construct_statement)
{
	zend_object *link = sonde_object_in(sonde_argument(execute_data, 1));
	sonde_statement statement = sonde_database_run_argument(
		INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, database_of(link), 2, SONDE_DATABASE_PREPARE, NULL);

	sonde_database_pass_on(link, Z_OBJ_P(ZEND_THIS), false);
	sonde_database_keep(Z_OBJ_P(ZEND_THIS), statement, false);
}

/* If it fails, only the old statement may still run. */
static SONDE_WRAPPER(prepare_again)
{
	zend_object *object = subject(execute_data);
	sonde_statement statement = sonde_database_run_argument(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		database_of(object), position(execute_data, 1), SONDE_DATABASE_PREPARE, NULL);

	keep(statement.has_failed ? NULL : object, statement, false);
}

static SONDE_WRAPPER(execute)
{
	zend_object *object = subject(execute_data);
	sonde_database_object *kept =
		sonde_database_execute(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, object, sonde_database_object_of(object));

	if (kept) {
		kept->is_unbuffered = true;
	}
}

/* Of a result or a statement. The variant says that false is no sign of failure. */
static SONDE_WRAPPER(fetch)
{
	zend_object *object = subject(execute_data);
	const sonde_database_object *kept = sonde_database_object_of(object);

	if (kept && kept->is_unbuffered) {
		sonde_database_continue(
			INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, object, wrapped->variant ? sonde_threw : NULL);
	} else {
		wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
}

/* clang-format off */
#define LINK(name, ...) {"mysqli", name, __VA_ARGS__}, {NULL, "mysqli_" name, __VA_ARGS__}
#define STATEMENT(name, ...) {"mysqli_stmt", name, __VA_ARGS__}, {NULL, "mysqli_stmt_" name, __VA_ARGS__}
#define RESULT(name, ...) {"mysqli_result", name, __VA_ARGS__}, {NULL, "mysqli_" name, __VA_ARGS__}
/* clang-format on */

static const sonde_builtin builtins[] = {
	{"mysqli", "__construct", construct_link, 1},
	{NULL, "mysqli_init", init_link},
	LINK("options", set_option),
	LINK("set_opt", set_option),
	LINK("connect", open_link, 1),
	{"mysqli", "real_connect", open_link, 1},
	{NULL, "mysqli_real_connect", open_link, 2},
	LINK("change_user", command, (uintptr_t) "connect"),
	LINK("autocommit", command, (uintptr_t) SONDE_SET_AUTOCOMMIT),
	LINK("begin_transaction", command, (uintptr_t) "BEGIN"),
	LINK("commit", command, (uintptr_t) "COMMIT"),
	LINK("rollback", command, (uintptr_t) "ROLLBACK"),
	LINK("savepoint", command, (uintptr_t) "SAVEPOINT ?"),
	LINK("release_savepoint", command, (uintptr_t) "RELEASE SAVEPOINT ?"),
	LINK("select_db", command, (uintptr_t) "USE ?"),
	LINK("set_charset", command, (uintptr_t) "SET NAMES ?"),
	LINK("kill", command, (uintptr_t) "KILL ?"),
	LINK("refresh", command, (uintptr_t) "FLUSH ?"),
	LINK("query", query, true),
	LINK("real_query", query),
	LINK("multi_query", query),
	LINK("execute_query", query),
	LINK("store_result", read_result, BUFFERED),
	LINK("use_result", read_result, UNBUFFERED),
	LINK("next_result", read_result, BUFFERED),
	LINK("reap_async_query", read_result, AS_QUERIED),
	LINK("poll", poll_links),
	LINK("stmt_init", init_statement),
	LINK("prepare", prepare),
	{"mysqli_stmt", "__construct", construct_statement},
	STATEMENT("prepare", prepare_again),
	STATEMENT("execute", execute),
	{NULL, "mysqli_execute", execute},
	STATEMENT("store_result", read_result, BUFFERED),
	STATEMENT("get_result", read_result, BUFFERED),
	STATEMENT("next_result", read_result, UNBUFFERED),
	STATEMENT("result_metadata", make_metadata),
	STATEMENT("fetch", fetch),
	/* These read the rows that are left. */
	STATEMENT("free_result", fetch),
	STATEMENT("reset", fetch),
	STATEMENT("close", fetch),
	RESULT("free_result", fetch),
	{"mysqli_result", "free", fetch},
	{"mysqli_result", "close", fetch},

	{"mysqli_result", "__construct", construct_result},
	RESULT("fetch_all", fetch),
	RESULT("fetch_array", fetch),
	RESULT("fetch_assoc", fetch),
	RESULT("fetch_object", fetch),
	RESULT("fetch_row", fetch),
	RESULT("fetch_column", fetch, true),
	{0},
};

static sonde_database_object *find_result(zend_object *result)
{
	return sonde_database_object_of(result);
}

static bool step_failed(zend_object *result)
{
	return EG(exception) && !instanceof_function(EG(exception)->ce, zend_ce_error);
}

static sonde_rows rows = {"mysqli_result", find_result, step_failed};

/* The name is the class's own, which lasts as long as the class. */
static void wrap_rows(void)
{
	const zend_class_entry *class = zend_hash_str_find_ptr(CG(class_table), ZEND_STRL("mysqli"));
	const zend_property_info *property =
		class ? zend_hash_str_find_ptr(&class->properties_info, ZEND_STRL("errno")) : NULL;

	errno_name = property ? property->name : NULL;
	sonde_rows_install(&rows);
}

static void remove_rows(void)
{
	sonde_rows_remove(&rows);
}

const sonde_client sonde_client_mysqli = {.builtins = builtins, .wrap = wrap_rows, .remove = remove_rows};
