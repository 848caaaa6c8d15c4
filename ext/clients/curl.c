/* cURL's handles. PHP's structures are private and a URL cannot be asked for without allocating, so the options that
 * make a request's line are followed as they are set. */
#include "curl.h"
#include "getter.h"
#include "recording/url.h"
#include "watch.h"

enum {
	OPTION_PORT = 3,
	OPTION_NOBODY = 44,
	OPTION_UPLOAD = 46,
	OPTION_POST = 47,
	OPTION_PUT = 54,
	OPTION_HTTPGET = 80,
	OPTION_URL = 10002,
	OPTION_POSTFIELDS = 10015,
	OPTION_CUSTOMREQUEST = 10036,
};

/* Zeroed, it is a new handle's. */
typedef struct {
	const char *method; /* NULL for GET */
	bool has_no_body;
	uint16_t port;
	uint8_t custom_length;
	char custom_method[SONDE_METHOD_MAX];
	sonde_address address;
} request;

typedef struct {
	request next;
	sonde_curl_transfer *transfer; /* which a clone does not share */
} handle_state;

static const zend_class_entry *handle_class;
static void (*tell_of_end)(const zend_object *handle);

SONDE_WATCH(handles, handle_state, sizeof(request), tell_of_end(object));

void sonde_curl_on_end(void (*callback)(const zend_object *handle))
{
	tell_of_end = callback;
}

zend_object *sonde_curl_handle(const zval *value)
{
	return value && Z_TYPE_P(value) == IS_OBJECT && Z_OBJCE_P(value) == handle_class ? Z_OBJ_P(value) : NULL;
}

double sonde_curl_ask(zend_object *handle, sonde_curl_info info)
{
	zval arguments[2];

	ZVAL_OBJ(&arguments[0], handle);
	ZVAL_LONG(&arguments[1], info);
	return sonde_getter_ask(EG(function_table), "curl_getinfo", NULL, arguments, 2);
}

sonde_curl_transfer **sonde_curl_transfer_of(const zend_object *handle)
{
	handle_state *state = handle ? sonde_attached(handle, &handles.type) : NULL;

	return state ? &state->transfer : NULL;
}

static request *request_of(const zval *value)
{
	zend_object *handle = sonde_curl_handle(value);
	handle_state *state = handle ? sonde_watch_object(&handles, handle) : NULL;

	return state ? &state->next : NULL;
}

sonde_shape *sonde_curl_shape(zend_object *handle)
{
	const handle_state *state = sonde_watch_object(&handles, handle);

	if (!state) {
		return NULL;
	}
	const request *next = &state->next;
	sonde_address address = next->address;
	sonde_text method = {next->custom_method, next->custom_length};

	address.port = next->port ? next->port : address.port;
	if (method.length == 0) {
		method = sonde_text_of(next->has_no_body ? "HEAD" : next->method);
	}
	return sonde_http_shape(method.length > 0 ? method : sonde_text_of("GET"), &address, sonde_text_of(""));
}

static void set_method(request *next, const char *method, bool is_on)
{
	next->method = is_on ? method : NULL;
	next->has_no_body &= !is_on;
}

static void set_custom_method(request *next, const zval *value)
{
	sonde_text method = sonde_text_of(Z_TYPE_P(value) == IS_NULL ? "" : SONDE_HIDDEN);

	if (Z_TYPE_P(value) == IS_STRING) {
		method = sonde_url_method(Z_STRVAL_P(value));
	}
	memcpy(next->custom_method, method.bytes, method.length);
	next->custom_length = method.length;
}

/* As libcurl does it. An object's text is not known, since only PHP code could tell it. */
static void follow_option(request *next, zend_long option, const zval *value)
{
	switch (option) {
		case OPTION_URL:
			sonde_address_read(&next->address, sonde_text_from(Z_TYPE_P(value) == IS_STRING ? Z_STR_P(value) : NULL));
			break;
		case OPTION_PORT:
			next->port = sonde_integer_of(value);
			break;
		case OPTION_CUSTOMREQUEST:
			set_custom_method(next, value);
			break;
		case OPTION_NOBODY:
			next->has_no_body = sonde_integer_of(value) != 0;
			next->method = next->has_no_body ? NULL : next->method;
			break;
		case OPTION_UPLOAD:
		case OPTION_PUT:
			set_method(next, "PUT", sonde_integer_of(value) != 0);
			break;
		case OPTION_POST:
			set_method(next, "POST", sonde_integer_of(value) != 0);
			break;
		case OPTION_POSTFIELDS:
			next->method = "POST";
			next->has_no_body &= Z_TYPE_P(value) != IS_ARRAY || zend_hash_num_elements(Z_ARRVAL_P(value)) == 0;
			break;
		case OPTION_HTTPGET:
			if (sonde_integer_of(value) != 0) {
				set_method(next, NULL, true);
			}
			break;
		default:
			break;
	}
}

static SONDE_WRAPPER(around_init)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	const zval *url = sonde_argument(execute_data, 1);
	request *next = request_of(return_value);
	if (next && url) {
		follow_option(next, OPTION_URL, url);
	}
}

static SONDE_WRAPPER(around_set_option)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	const zval *value = sonde_argument(execute_data, 3);
	request *next = Z_TYPE_P(return_value) == IS_TRUE ? request_of(sonde_argument(execute_data, 1)) : NULL;
	if (next && value) {
		follow_option(next, sonde_integer_of(sonde_argument(execute_data, 2)), value);
	}
}

/* A failure does not tell how far it got. All options are followed then too, since the URL tends to come first. */
static SONDE_WRAPPER(around_set_options)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	const zval *options = sonde_argument(execute_data, 2);
	request *next = request_of(sonde_argument(execute_data, 1));
	zend_ulong option;
	zend_string *name;
	zval *value;

	if (!next || !options || Z_TYPE_P(options) != IS_ARRAY) {
		return;
	}
	ZEND_HASH_FOREACH_KEY_VAL (Z_ARRVAL_P(options), option, name, value) {
		if (name) {
			break;
		}
		ZVAL_DEREF(value);
		follow_option(next, (zend_long) option, value);
	}
	ZEND_HASH_FOREACH_END();
}

static SONDE_WRAPPER(around_reset)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	request *next = EG(exception) ? NULL : request_of(sonde_argument(execute_data, 1));
	if (next) {
		*next = (request){0};
	}
}

static SONDE_WRAPPER(around_copy)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);

	const zend_object *handle = sonde_curl_handle(sonde_argument(execute_data, 1));
	if (handle) {
		sonde_watch_copy(&handles, handle, sonde_curl_handle(return_value));
	}
}

static SONDE_WRAPPER(around_exec)
{
	zend_object *volatile handle = ZEND_NUM_ARGS() == 1 ? sonde_curl_handle(sonde_argument(execute_data, 1)) : NULL;
	sonde_call call = sonde_call_start(handle ? sonde_curl_shape(handle) : NULL);

	SONDE_CALL_RUN(call, 1, wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU),
		!handle || sonde_threw_or_gave_false(INTERNAL_FUNCTION_PARAM_PASSTHRU) ||
			sonde_curl_ask(handle, SONDE_CURL_STATUS) >= SONDE_HTTP_FIRST_ERROR);
}

static void find_class(void)
{
	handle_class = zend_hash_str_find_ptr(CG(class_table), ZEND_STRL("curlhandle"));
}

static void uninstall(void)
{
	sonde_watch_forget(&handles);
}

static const sonde_builtin builtins[] = {
	{NULL, "curl_init", around_init},
	{NULL, "curl_setopt", around_set_option},
	{NULL, "curl_setopt_array", around_set_options},
	{NULL, "curl_reset", around_reset},
	{NULL, "curl_copy_handle", around_copy},
	{NULL, "curl_exec", around_exec},
	{0},
};

const sonde_client sonde_client_curl = {
	.builtins = builtins, .is_renewed = true, .wrap = find_class, .remove = uninstall};
