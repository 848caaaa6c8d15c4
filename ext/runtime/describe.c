#include "describe.h"
#include "endpoint.h"
#include "engine/vm.h"
#include "settings/settings.h"

#include "SAPI.h"

#include <sys/utsname.h>

static char php_version[32], sapi[32];
static sonde_endpoint command;

void sonde_describe_prepare(void)
{
	/* The running engine's version, which the headers' may not be. */
	const zval *version = zend_get_constant_str(ZEND_STRL("PHP_VERSION"));

	snprintf(php_version, sizeof(php_version), "%s", version ? Z_STRVAL_P(version) : "");
	snprintf(sapi, sizeof(sapi), "%s", sapi_module.name);
	command.length = 0;
	if (sonde_vm_is_command_line()) {
		sonde_endpoint_from_command(&command, SONDE_MIN(SG(request_info).argc, 1), SG(request_info).argv);
	}
}

static void put_text(sonde_segment *segment, const char *key, sonde_text value)
{
	if (value.length > 0) {
		sonde_segment_meta(segment, sonde_text_of(key), value);
	}
}

static void put(sonde_segment *segment, const char *key, const char *value)
{
	put_text(segment, key, sonde_text_of(value));
}

void sonde_describe(sonde_segment *segment)
{
	struct utsname system;
	char text[8 + SONDE_LABEL_TEXT_MAX], *end = text;

	put(segment, "sonde_version", SONDE_VERSION);
	put(segment, "php_version", php_version);
	put(segment, "sapi", sapi);
	if (uname(&system) == 0) {
		put(segment, "host", system.nodename);
		put(segment, "arch", system.machine);
	}
	put(segment, "zts", USING_ZTS ? "1" : "0");
	put(segment, "opcache", sonde_vm_has_opcache() ? "1" : "0");
	put(segment, "jit", sonde_vm_can_jit() ? "1" : "0");
	put_text(segment, "command", sonde_endpoint_text(&command));
	put(segment, "service", sonde_settings.service);
	put(segment, "env", sonde_settings.env);
	put(segment, "version", sonde_settings.version);

	for (int i = 0; sonde_probe_names[i]; i++) {
		if (sonde_settings.probes >> i & 1) {
			end = stpcpy(stpcpy(end, end > text ? "," : ""), sonde_probe_names[i]);
		}
	}
	put(segment, "probes", end > text ? text : "none");

	const char *labels = sonde_settings.labels;
	for (sonde_text key, value; sonde_settings_next_label(&labels, &key, &value);) {
		*(char *) mempcpy(stpcpy(text, SONDE_META_LABEL), key.bytes, key.length) = 0;
		put_text(segment, text, value);
	}
}
