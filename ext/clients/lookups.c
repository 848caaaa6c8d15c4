/* Name look-ups and mail, which reach the network without a stream. */
#include "client.h"
#include "peer.h"
#include "recording/escapes.h"
#include "recording/fold.h"

enum {
	ANY_HOST, /* as is looked up before connecting to it */
	SPELLED_HOST, /* any other may be a mail address's domain */
};

/* An address is data, and so is one that is turned round before a block list's name. */
static bool holds_address(sonde_text name)
{
	bool only_digits = true;

	for (size_t i = 0; i <= name.length; i++) {
		int c = i < name.length ? name.bytes[i] : '.';
		if (c == ':' || (c == '.' && only_digits && i > 0 && name.bytes[i - 1] != '.')) {
			return true;
		}
		only_digits = c == '.' || (only_digits && sonde_is_digit(c));
	}
	return false;
}

static sonde_shape *lookup_shape(const zend_string *name, bool must_be_spelled)
{
	sonde_peer_buffer buffer;
	char text[sizeof("lookup ") + SONDE_TARGET_MAX];
	sonde_draft draft = {text, text + sizeof(text)};
	bool is_public = name && (!must_be_spelled || sonde_is_spelled(name)) && ZSTR_VAL(name)[0] != '/' &&
		ZSTR_LEN(name) <= SONDE_TARGET_MAX && !holds_address(sonde_text_from(name));
	sonde_text host = is_public ? sonde_peer(&buffer, sonde_text_from(name), 0) : SONDE_NO_TEXT;

	sonde_draft_add(&draft, sonde_text_of(host.length ? "lookup " : "lookup"));
	sonde_draft_add(&draft, host);
	return sonde_shape_define(0, SONDE_OPERATION_NETWORK, sonde_text_between(text, draft.at), host);
}

/* gethostbyname() fails by returning the name. To the others, false may only mean that there is no such record. */
static bool has_failed(zend_string *name, const zval *result, uintptr_t variant)
{
	if (Z_TYPE_P(result) == IS_STRING) {
		return name && zend_string_equals(name, Z_STR_P(result)) && !holds_address(sonde_text_from(name));
	}
	return EG(exception) || (variant == ANY_HOST && Z_TYPE_P(result) == IS_FALSE);
}

static SONDE_WRAPPER(around_lookup)
{
	sonde_call call =
		sonde_call_start(lookup_shape(sonde_string_argument(execute_data, 1), wrapped->variant == SPELLED_HOST));

	SONDE_CALL_RUN(call, 1, wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU),
		has_failed(sonde_string_argument(execute_data, 1), return_value, wrapped->variant));
}

/* The variant is the whole text. */
static SONDE_WRAPPER(around_unnamed)
{
	sonde_client_call(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped,
		sonde_shape_define(0, SONDE_OPERATION_NETWORK, sonde_text_of((const char *) wrapped->variant), SONDE_NO_TEXT));
}

static const sonde_builtin builtins[] = {
	{NULL, "gethostbyname", around_lookup, ANY_HOST},
	{NULL, "gethostbynamel", around_lookup, ANY_HOST},
	{NULL, "dns_get_record", around_lookup, SPELLED_HOST},
	{NULL, "dns_check_record", around_lookup, SPELLED_HOST},
	{NULL, "checkdnsrr", around_lookup, SPELLED_HOST},
	{NULL, "dns_get_mx", around_lookup, SPELLED_HOST},
	{NULL, "getmxrr", around_lookup, SPELLED_HOST},
	{NULL, "gethostbyaddr", around_unnamed, (uintptr_t) "reverse lookup"},
	{NULL, "mail", around_unnamed, (uintptr_t) "mail"},
	{NULL, "mb_send_mail", around_unnamed, (uintptr_t) "mail"},
	{0},
};

const sonde_client sonde_client_lookups = {.builtins = builtins};
