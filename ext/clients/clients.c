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

void sonde_clients_renew(const zend_module_entry *swoole)
{
	for (const sonde_client *const *client = clients; installed && *client; client++) {
		if ((*client)->is_renewed) {
			sonde_wrap_again((*client)->builtins, gate, swoole);
		}
	}
	TELL_EACH(renew)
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
