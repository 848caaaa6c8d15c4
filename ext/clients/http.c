/* The shapes of HTTP calls, and the streams of http:// and https://, whichever built-in opens them. */
#include "http.h"
#include "ext/standard/php_fopen_wrappers.h"
#include "recording/escapes.h"
#include "recording/url.h"
#include "sockets.h"

static const char *const protocols[] = {"http", "https"};

/* PHP's own are constant, so copies take their place. */
static php_stream_wrapper wrapper;
static php_stream_wrapper_ops wrapper_operations;

sonde_shape *sonde_http_shape(sonde_text method, const sonde_address *address, sonde_text action)
{
	char text[SONDE_STRING_MAX];
	sonde_draft draft = {text, text + sizeof(text)};
	sonde_peer_buffer buffer;
	sonde_text host = {address->host.bytes, address->host_length};
	sonde_text target = host.length > 0 ? sonde_peer(&buffer, host, address->port) : host;

	if (address->is_foreign) {
		return NULL;
	}
	sonde_draft_add(&draft, method);
	sonde_draft_add(&draft, sonde_text_of(" "));
	sonde_draft_add(&draft, target.length > 0 ? target : sonde_text_of(SONDE_HIDDEN));
	sonde_draft_add(&draft, (sonde_text){address->path, address->path_length});
	sonde_draft_add(&draft, (sonde_text){" ", action.length > 0});
	sonde_draft_add(&draft, action);
	return sonde_shape_define(0, SONDE_OPERATION_HTTP, sonde_text_between(text, draft.at), target);
}

static sonde_text method_of(php_stream_context *context)
{
	const zval *method = context ? php_stream_context_get_option(context, "http", "method") : NULL;
	bool is_set = method && Z_TYPE_P(method) == IS_STRING && Z_STRLEN_P(method) > 0;

	return sonde_url_method(is_set ? Z_STRVAL_P(method) : "GET");
}

/* With `ignore_errors`, and for get_headers(), an error's answer opens too. After redirects the last status counts. */
static bool has_error_status(const php_stream *stream)
{
	zval *header;

	if (Z_TYPE(stream->wrapperdata) != IS_ARRAY) {
		return false;
	}
	ZEND_HASH_REVERSE_FOREACH_VAL(Z_ARRVAL(stream->wrapperdata), header)
	{
		if (Z_TYPE_P(header) == IS_STRING && strncmp(Z_STRVAL_P(header), "HTTP/", 5) == 0) {
			const char *status = strchr(Z_STRVAL_P(header), ' ');
			return status && sonde_is_digit(status[1]) && status[1] >= '0' + SONDE_HTTP_FIRST_ERROR / 100;
		}
	}
	ZEND_HASH_FOREACH_END();
	return false;
}

static php_stream *open_stream(php_stream_wrapper *self, const char *url, const char *mode, int options,
	zend_string **opened_path, php_stream_context *context STREAMS_DC)
{
	const php_stream_wrapper_ops *original = php_stream_http_wrapper.wops;
	sonde_address address;
	php_stream *stream = NULL;

	if (!sonde_operations_are_on()) {
		return original->stream_opener(self, url, mode, options, opened_path, context STREAMS_REL_CC);
	}
	sonde_address_read(&address, sonde_text_of(url));
	sonde_call call = sonde_call_start(sonde_http_shape(method_of(context), &address, sonde_text_of("")));
	SONDE_CALL_RUN(
		call, 1,
		{
			stream = original->stream_opener(self, url, mode, options, opened_path, context STREAMS_REL_CC);
			if (stream) {
				sonde_socket_assign(stream, &call); /* for the body */
			}
		},
		!stream || has_error_status(stream));
	return stream;
}

/* In place, which keeps the order of stream_get_wrappers(). Another extension's wrapper stays. */
static void replace_wrapper(const php_stream_wrapper *from, const php_stream_wrapper *to)
{
	const HashTable *wrappers = php_stream_get_url_stream_wrappers_hash_global();

	for (size_t i = 0; i < SONDE_COUNT(protocols); i++) {
		zval *entry = zend_hash_str_find(wrappers, protocols[i], strlen(protocols[i]));
		if (entry && Z_PTR_P(entry) == from) {
			Z_PTR_P(entry) = (void *) to;
		}
	}
}

static void install(void)
{
	wrapper_operations = *php_stream_http_wrapper.wops;
	wrapper_operations.stream_opener = open_stream;
	wrapper = php_stream_http_wrapper;
	wrapper.wops = &wrapper_operations;
	replace_wrapper(&php_stream_http_wrapper, &wrapper);
}

static void uninstall(void)
{
	replace_wrapper(&wrapper, &php_stream_http_wrapper);
}

const sonde_client sonde_client_http = {.install = install, .remove = uninstall};
