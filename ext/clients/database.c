#include "database.h"
#include "recording/fold.h"

#include "zend_exceptions.h"

#include <dlfcn.h>

static void release_object(void *attachment)
{
	sonde_database_object *object = attachment;

	sonde_shape_release(object->database.connect);
	sonde_shape_release(object->latest.call.shape);
}

const sonde_attachment_type sonde_database_object_type = {sizeof(sonde_database_object), release_object};

sonde_database sonde_database_at(sonde_sql_dialect dialect, sonde_text target)
{
	return (sonde_database){sonde_shape_define(0, SONDE_OPERATION_SQL, sonde_text_of("connect"), target), dialect};
}

sonde_database sonde_database_of(const zend_object *object, sonde_sql_dialect dialect)
{
	const sonde_database_object *known = sonde_database_object_of(object);

	return (sonde_database){known ? known->database.connect : NULL, dialect};
}

static uint64_t key_of(sonde_database database)
{
	return sonde_mix(database.connect ? database.connect->message.hash : 0, database.dialect + 1);
}

static sonde_shape *define(uint64_t key, sonde_database database, sonde_text text)
{
	sonde_text target = database.connect ? sonde_shape_target(database.connect) : sonde_text_of(NULL);

	return sonde_shape_define(key, SONDE_OPERATION_SQL, text, target);
}

sonde_shape *sonde_database_shape(sonde_database database, sonde_text sql)
{
	uint64_t key = sonde_sql_hash(key_of(database), sql);
	sonde_shape *shape = sonde_shape_recall(key);
	char buffer[SONDE_STRING_MAX];

	return shape ? shape : define(key, database, sonde_sql_normalize(sql, database.dialect, buffer));
}

sonde_shape *sonde_database_retarget(sonde_database database, const sonde_shape *shape)
{
	return shape ? define(0, database, (sonde_text){shape->message.text, shape->message.text_length}) : NULL;
}

sonde_shape *sonde_database_command(sonde_database database, const char *text)
{
	uint64_t key = sonde_mix(key_of(database), (uintptr_t) text);
	sonde_shape *shape = sonde_shape_recall(key);

	return shape ? shape : define(key, database, sonde_text_of(text));
}

sonde_shape *sonde_database_table_command(
	sonde_database database, const char *before, const zend_string *table, const char *after)
{
	char sql[SONDE_STRING_MAX];
	sonde_draft draft = {sql, sql + sizeof(sql)};

	sonde_draft_add(&draft, sonde_text_of(before));
	sonde_draft_add(&draft, sonde_text_from(table));
	sonde_draft_add(&draft, sonde_text_of(after));
	return table ? sonde_database_shape(database, sonde_text_between(sql, draft.at)) : NULL;
}

bool sonde_threw(INTERNAL_FUNCTION_PARAMETERS)
{
	return EG(exception);
}

/* An Error from a callback of the database has that callback at the top of its trace. */
static bool was_refused(const zend_execute_data *execute_data)
{
	if (!instanceof_function(EG(exception)->ce, zend_ce_error)) {
		return false;
	}
	zval unused,
		*trace = zend_read_property_ex(zend_ce_error, EG(exception), ZSTR_KNOWN(ZEND_STR_TRACE), true, &unused);
	zval *top = Z_TYPE_P(trace) == IS_ARRAY ? zend_hash_index_find(Z_ARR_P(trace), 0) : NULL;
	zval *name = top && Z_TYPE_P(top) == IS_ARRAY ? zend_hash_find(Z_ARR_P(top), ZSTR_KNOWN(ZEND_STR_FUNCTION)) : NULL;

	return name && Z_TYPE_P(name) == IS_STRING && zend_string_equals(Z_STR_P(name), EX(func)->common.function_name);
}

static inline bool has_failed(INTERNAL_FUNCTION_PARAMETERS, sonde_failure_test test)
{
	return test ? test(INTERNAL_FUNCTION_PARAM_PASSTHRU) : sonde_threw_or_gave_false(INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

static inline uint32_t count_of(sonde_database_step step, bool failed)
{
	return step == SONDE_DATABASE_EXECUTE || (step == SONDE_DATABASE_PREPARE && failed);
}

static inline sonde_call start_step(sonde_shape *shape, sonde_database_step step)
{
	return step == SONDE_DATABASE_EXECUTE ? sonde_call_start(shape) : sonde_call_start_uncounted(shape);
}

/* SONDE_CALL_RUN, but for refusals, and for the shape's staying held. A statement fails at most once. */
static void run(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_statement *statement,
	sonde_database_step step, sonde_failure_test test)
{
	sonde_call *call = &statement->call;
	uint64_t outer = sonde_call_enter(call);

	sonde_shape_hold(call->shape);
	zend_try
	{
		wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	zend_catch
	{
		sonde_call_end(call, outer, count_of(step, true), !statement->has_failed);
		zend_bailout();
	}
	zend_end_try();

	if (UNEXPECTED(EG(exception)) && was_refused(execute_data)) {
		sonde_call_leave(outer);
		sonde_shape_release(call->shape);
		call->shape = NULL;
		return;
	}
	bool fails = !statement->has_failed && has_failed(INTERNAL_FUNCTION_PARAM_PASSTHRU, test);
	statement->has_failed |= fails;
	sonde_shape_hold(call->shape);
	sonde_call_end(call, outer, count_of(step, fails), fails);
}

sonde_statement sonde_database_run(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_shape *shape,
	sonde_database_step step, sonde_failure_test test)
{
	sonde_statement statement = {start_step(shape, step), false};

	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, &statement, step, test);
	return statement;
}

void sonde_database_call(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_shape *shape)
{
	sonde_shape_release(
		sonde_database_run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, shape, SONDE_DATABASE_EXECUTE, NULL).call.shape);
}

/* The original converts a Stringable in place, so its text can be read only afterwards. */
static sonde_statement run_unread(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_database database,
	uint32_t number, sonde_database_step step, sonde_failure_test test)
{
	sonde_statement statement = {0};
	int64_t start = sonde_now();

	sonde_shape_hold(database.connect);
	zend_try
	{
		wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
	zend_catch
	{
		sonde_shape_release(database.connect);
		zend_bailout();
	}
	zend_end_try();

	int64_t end = sonde_now();
	sonde_text sql = sonde_text_from(sonde_string_argument(execute_data, number));
	if (sql.length > 0 && !(EG(exception) && was_refused(execute_data))) {
		bool failed = has_failed(INTERNAL_FUNCTION_PARAM_PASSTHRU, test);
		statement = (sonde_statement){start_step(sonde_database_shape(database, sql), step), failed};
		statement.call.start = start;
		sonde_shape_hold(statement.call.shape);
		sonde_call_finish(&statement.call, end, (sonde_outcome){count_of(step, failed), failed, end - start});
	}
	sonde_shape_release(database.connect);
	return statement;
}

sonde_statement sonde_database_run_argument(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped,
	sonde_database database, uint32_t number, sonde_database_step step, sonde_failure_test test)
{
	sonde_text sql = sonde_text_from(sonde_string_argument(execute_data, number));

	if (sql.length == 0) {
		return run_unread(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, database, number, step, test);
	}
	return sonde_database_run(
		INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, sonde_database_shape(database, sql), step, test);
}

void sonde_database_count_init_command(sonde_shape *shape)
{
	sonde_call call = sonde_call_start(shape);

	sonde_call_finish(&call, call.start, (sonde_outcome){1, 0, 0});
}

sonde_database_object *sonde_database_keep(const zend_object *object, sonde_statement statement, bool is_unbuffered)
{
	sonde_database_object *kept = sonde_database_object_of(object);

	if (!kept && !(object && (kept = sonde_attach(object, &sonde_database_object_type)))) {
		sonde_shape_release(statement.call.shape);
		return NULL;
	}
	sonde_shape_release(kept->latest.call.shape);
	kept->latest = statement;
	kept->is_unbuffered = is_unbuffered;
	return kept;
}

static void set_database(sonde_database_object *object, sonde_shape *connect)
{
	if (object && object->database.connect != connect) {
		sonde_shape_release(object->database.connect);
		object->database.connect = sonde_shape_hold(connect);
	}
}

void sonde_database_keep_connection(const zend_object *object, sonde_statement statement)
{
	/* A refused call leaves the connection as it was. */
	if (statement.call.shape) {
		set_database(sonde_database_keep(object, statement, false), statement.call.shape);
	}
}

void sonde_database_pass_on(const zend_object *from, const zend_object *to, bool is_unbuffered)
{
	const sonde_database_object *source = sonde_database_object_of(from);

	if (source) {
		sonde_shape_hold(source->latest.call.shape);
		set_database(sonde_database_keep(to, source->latest, is_unbuffered), source->database.connect);
	} else if (to) {
		sonde_detach(to);
	}
}

sonde_database_object *sonde_database_update(const zend_object *object, const sonde_statement *statement)
{
	sonde_database_object *kept = sonde_database_object_of(object);

	if (!kept || kept->latest.call.shape != statement->call.shape) {
		return NULL;
	}
	kept->latest = *statement;
	return kept;
}

sonde_database_object *sonde_database_execute(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped,
	const zend_object *object, const sonde_database_object *prepared)
{
	sonde_statement statement = {sonde_call_start(prepared ? prepared->latest.call.shape : NULL), false};

	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, &statement, SONDE_DATABASE_EXECUTE, NULL);
	sonde_database_object *kept = sonde_database_update(object, &statement);
	sonde_shape_release(statement.call.shape);
	return kept;
}

void sonde_database_continue(
	INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, const zend_object *object, sonde_failure_test test)
{
	const sonde_database_object *kept = sonde_database_object_of(object);

	if (!kept || !kept->latest.call.shape) {
		wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
		return;
	}
	sonde_statement statement = kept->latest;
	statement.call.start = sonde_now();
	run(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, &statement, SONDE_DATABASE_FETCH, test);
	sonde_database_update(object, &statement);
	sonde_shape_release(statement.call.shape);
}

void *sonde_database_library_function(const char *extension, const char *name)
{
	const zend_module_entry *module = zend_hash_str_find_ptr(&module_registry, extension, strlen(extension));

	return module ? dlsym(module->handle ? module->handle : RTLD_DEFAULT, name) : NULL;
}
