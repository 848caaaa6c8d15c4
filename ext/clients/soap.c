/* SoapClient. Every call goes through __doRequest(), so that alone is wrapped: a subclass that sends in another way is
 * counted there. A WSDL comes through an http:// stream. */
#include "http.h"
#include "recording/escapes.h"
#include "recording/fold.h"
#include "recording/token.h"

#define NAME_MAX_LENGTH 128
/* How far subclasses may have put the call from its request. */
#define FRAMES_MAX 8
/* How far headers may have put the body from the answer's start. */
#define ENVELOPE_MAX 16384

static bool is_name(sonde_text name)
{
	for (size_t i = 0; i < name.length; i++) {
		char c = name.bytes[i];
		if (!sonde_is_letter(c) && (i == 0 || !(sonde_is_digit(c) || c == '_' || c == '-' || c == '.'))) {
			return false;
		}
	}
	return name.length <= NAME_MAX_LENGTH;
}

static bool is_call_of(const zend_execute_data *frame, const zend_object *client)
{
	const zend_function *function = frame->func;

	return function && function->type == ZEND_INTERNAL_FUNCTION && Z_TYPE(frame->This) == IS_OBJECT &&
		Z_OBJ(frame->This) == client && function->common.function_name &&
		(zend_string_equals_literal(function->common.function_name, "__call") ||
			zend_string_equals_literal(function->common.function_name, "__soapCall"));
}

/* Empty if the application made the request itself. A name that the code does not spell may be data. */
static sonde_text operation_name(zend_execute_data *execute_data)
{
	zend_execute_data *frame = EX(prev_execute_data);

	for (int i = 0; frame && i < FRAMES_MAX; i++, frame = frame->prev_execute_data) {
		const zend_string *string = is_call_of(frame, Z_OBJ(EX(This))) ? sonde_string_argument(frame, 1) : NULL;
		if (string) {
			sonde_text name = sonde_text_from(string);
			bool is_public = is_name(name) && (sonde_is_spelled(string) || !sonde_is_token(name));
			return is_public ? name : sonde_text_of(SONDE_HIDDEN);
		}
	}
	return sonde_text_of("");
}

/* Moves past the name of the next tag, and returns that without its prefix. */
static sonde_text next_tag(const char **at, const char *end)
{
	const char *start = memchr(*at, '<', end - *at);

	start = start ? start + 1 : end;
	for (*at = start; *at < end && !strchr("> \t\r\n", **at); ++*at) {
		start = **at == ':' ? *at + 1 : start;
	}
	return sonde_text_between(start, *at);
}

/* A fault comes with the status 500, which the client does not tell. */
static bool is_fault(const zend_string *answer)
{
	const char *at = ZSTR_VAL(answer), *end = at + SONDE_MIN(ZSTR_LEN(answer), (size_t) ENVELOPE_MAX);

	while (at < end) {
		if (sonde_text_equals(next_tag(&at, end), sonde_text_of("Body"))) {
			return sonde_text_equals(next_tag(&at, end), sonde_text_of("Fault"));
		}
	}
	return false;
}

static SONDE_WRAPPER(around_request)
{
	sonde_address address;

	sonde_address_read(&address, sonde_text_from(sonde_string_argument(execute_data, 2)));
	sonde_call call = sonde_call_start(sonde_http_shape(sonde_text_of("POST"), &address, operation_name(execute_data)));
	SONDE_CALL_RUN(call, 1, sonde_client_try(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped, &call),
		Z_TYPE_P(return_value) != IS_STRING || is_fault(Z_STR_P(return_value)));
}

static const sonde_builtin builtins[] = {{"soapclient", "__dorequest", around_request}, {0}};

const sonde_client sonde_client_soap = {.builtins = builtins};
