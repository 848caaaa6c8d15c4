/* exec() and its kin, by the name of the program. */
#include "client.h"
#include "pipes.h"
#include "recording/program.h"

#include <errno.h>

/* Nothing tells of a process that is dropped unclosed, so a new one takes the place of the oldest. */
#define CHILDREN 64

typedef struct {
	sonde_call call; /* without a shape in a free place */
	zend_long resource;
	bool has_failed;
} child;

static SONDE_THREAD_LOCAL struct {
	size_t started;
	child all[CHILDREN];
} * children;

/* NULL if it is no command. */
static sonde_shape *shape_of(const zval *command)
{
	char name[SONDE_TARGET_MAX];
	sonde_draft draft = {name, name + sizeof(name)};
	sonde_text words[SONDE_PROGRAM_WORDS];
	size_t count = 0;
	zval *word;

	if (!command) {
		return NULL;
	}
	if (Z_TYPE_P(command) == IS_ARRAY) {
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(command), word)
		{
			if (count == SONDE_COUNT(words)) {
				break;
			}
			ZVAL_DEREF(word);
			words[count++] = sonde_text_from(Z_TYPE_P(word) == IS_STRING ? Z_STR_P(word) : NULL);
		}
		ZEND_HASH_FOREACH_END();
		sonde_program_of_words(&draft, words, count);
	} else {
		sonde_program_of_line(&draft, sonde_text_from(Z_TYPE_P(command) == IS_STRING ? Z_STR_P(command) : NULL));
	}
	return sonde_shape_define(0, SONDE_OPERATION_PROCESS, sonde_text_between(name, draft.at), sonde_text_of(""));
}

/* The variant is the number of the argument that gets the exit status. Without that, PHP keeps it to itself. */
static SONDE_WRAPPER(around_run)
{
	sonde_call call = sonde_call_start(shape_of(sonde_argument(execute_data, 1)));

	SONDE_CALL_RUN(call, 1, sonde_client_try(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, &call),
		sonde_threw_or_gave_false(INTERNAL_FUNCTION_PARAM_PASSTHRU) ||
			sonde_integer_of(sonde_argument(execute_data, wrapped->variant)) != 0);
}

static void forget(child *each)
{
	sonde_shape_release(each->call.shape);
	*each = (child){0};
}

static void remember(const sonde_call *call, const zval *resource)
{
	int saved = errno;

	if (call->shape && Z_TYPE_P(resource) == IS_RESOURCE && (children || (children = calloc(1, sizeof(*children))))) {
		child *place = &children->all[children->started++ % CHILDREN];
		for (size_t i = 0; i < CHILDREN && place->call.shape; i++) {
			place = children->all[i].call.shape ? place : &children->all[i];
		}
		forget(place);
		*place = (child){*call, Z_RES_HANDLE_P(resource)};
		sonde_shape_hold(call->shape);
	}
	errno = saved;
}

static child *child_of(const zval *resource)
{
	for (size_t i = 0; children && resource && Z_TYPE_P(resource) == IS_RESOURCE && i < CHILDREN; i++) {
		if (children->all[i].call.shape && children->all[i].resource == Z_RES_HANDLE_P(resource)) {
			return &children->all[i];
		}
	}
	return NULL;
}

/* popen() returns its pipe, and proc_open() puts its own in an argument. */
static void assign_pipes(const sonde_call *call, const zval *resource, const zval *pipes)
{
	const zval *pipe;

	sonde_pipe_assign(resource, call);
	if (Z_TYPE_P(resource) == IS_RESOURCE && pipes && Z_TYPE_P(pipes) == IS_ARRAY) {
		ZEND_HASH_FOREACH_VAL(Z_ARRVAL_P(pipes), pipe)
		{
			sonde_pipe_assign(pipe, call);
		}
		ZEND_HASH_FOREACH_END();
	}
}

static SONDE_WRAPPER(around_open)
{
	sonde_call call = sonde_call_start(shape_of(sonde_argument(execute_data, 1)));

	SONDE_CALL_RUN(
		call, 1,
		{
			sonde_client_try(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, &call);
			remember(&call, return_value);
			assign_pipes(&call, return_value, sonde_argument(execute_data, 3));
		},
		Z_TYPE_P(return_value) != IS_RESOURCE);
}

/* -1 says that the status was taken before. */
static SONDE_WRAPPER(around_close)
{
	child *closed = child_of(sonde_argument(execute_data, 1));
	sonde_call call = closed ? closed->call : (sonde_call){0};
	bool had_failed = closed && closed->has_failed;

	call.start = sonde_now();
	SONDE_CALL_RUN(
		call, 0,
		{
			if (closed) {
				forget(closed);
			}
			wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
		},
		!had_failed && sonde_integer_of(return_value) > 0);
}

static SONDE_WRAPPER(around_get_status)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	child *asked = Z_TYPE_P(return_value) == IS_ARRAY ? child_of(sonde_argument(execute_data, 1)) : NULL;
	if (asked && !asked->has_failed &&
		(sonde_integer_of(zend_hash_str_find(Z_ARRVAL_P(return_value), ZEND_STRL("exitcode"))) > 0 ||
			sonde_integer_of(zend_hash_str_find(Z_ARRVAL_P(return_value), ZEND_STRL("signaled"))))) {
		asked->has_failed = true;
		asked->call.start = sonde_now();
		sonde_call_finish(&asked->call, asked->call.start, (sonde_outcome){.errors = 1});
	}
}

static void end_request(void)
{
	for (size_t i = 0; children && i < CHILDREN; i++) {
		forget(&children->all[i]);
	}
	free(children);
	children = NULL;
}

static const sonde_builtin builtins[] = {
	{NULL, "exec", around_run, 3},
	{NULL, "system", around_run, 2},
	{NULL, "passthru", around_run, 2},
	{NULL, "shell_exec", around_run},
	{NULL, "popen", around_open},
	{NULL, "proc_open", around_open},
	{NULL, "pclose", around_close},
	{NULL, "proc_close", around_close},
	{NULL, "proc_get_status", around_get_status},
	{0},
};

const sonde_client sonde_client_programs = {.builtins = builtins, .end_request = end_request};
