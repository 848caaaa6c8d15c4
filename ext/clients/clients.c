#include "clients.h"
#include "attachment.h"
#include "client.h"

static const sonde_client *const clients[] = {
#define CLIENT(name) &sonde_client_##name,
#include "clients.def"
#undef CLIENT
	NULL,
};

static bool installed;

#define TELL_EACH(member) \
	for (const sonde_client *const *client = clients; installed && *client; client++) { \
		if ((*client)->member) { \
			(*client)->member(); \
		} \
	}

/* Pools that share compiled code share the wrappers, whether they record or not. */
static SONDE_WRAPPER(gate)
{
	if (sonde_operations_are_on()) {
		wrapped->wrapper(INTERNAL_FUNCTION_PARAM_PASSTHRU, wrapped);
	} else {
		wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	}
}

void sonde_clients_wrap(const zend_module_entry *only)
{
	for (const sonde_client *const *client = clients; *client; client++) {
		if ((*client)->builtins) {
			sonde_wrap((*client)->builtins, gate, only);
		}
		if ((*client)->wrap) {
			(*client)->wrap();
		}
	}
}

void sonde_clients_install(void)
{
	if (!installed) {
		installed = true;
		TELL_EACH(install)
	}
}

/* A change of either is the cue to renew. */
typedef struct {
	const void *curl, *tcp;
} handlers;

static handlers find_handlers(void)
{
	const zend_function *curl = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("curl_exec"));

	return (handlers){
		curl && curl->type == ZEND_INTERNAL_FUNCTION ? (const void *) curl->internal_function.handler : NULL,
		zend_hash_str_find_ptr(php_stream_xport_get_hash(), ZEND_STRL("tcp"))};
}

void sonde_clients_renew(const zend_module_entry *swoole)
{
	static handlers known;
	handlers found = find_handlers();

	if (found.curl == known.curl && found.tcp == known.tcp) {
		return;
	}
	for (const sonde_client *const *client = clients; installed && *client; client++) {
		if ((*client)->is_renewed) {
			sonde_wrap_again((*client)->builtins, gate, swoole);
		}
	}
	TELL_EACH(renew)
	known = find_handlers();
}

void sonde_clients_remove(void)
{
	TELL_EACH(remove)
	installed = false;
}

void sonde_clients_settle(void)
{
	TELL_EACH(settle)
}

void sonde_clients_end_request(void)
{
	TELL_EACH(end_request)
	sonde_detach_all();
}
