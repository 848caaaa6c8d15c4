#include "info.h"
#include "engine/vm.h"
#include "probes/trigger.h"
#include "process.h"
#include "recording/log.h"
#include "settings/settings.h"

#include "ext/standard/info.h"

static void row(const char *name, const char *format, ...) __attribute__((format(printf, 2, 3)));

static void row(const char *name, const char *format, ...)
{
	char value[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	php_info_print_table_row(2, name, value);
}

static void print_problems(void)
{
	uint32_t taken = 0;

	for (const char *message; (message = sonde_log_next(&taken));) {
		row("Problems", "%s", message);
	}
}

static void print_setting(const char *name, const char *value, const char *origin)
{
	php_info_print_table_row(3, name, *value ? value : "no value", origin);
}

static void print_probes(sonde_mode mode)
{
	for (int i = 0; sonde_probe_names[i]; i++) {
		char name[32];
		snprintf(name, sizeof(name), "Probe %s", sonde_probe_names[i]);
		if (!(sonde_settings.probes >> i & 1)) {
			row(name, "off: not in sonde.probes");
		} else if (1 << i == SONDE_PROBE_TIME && !mode.cpu_sampled) {
			row(name, "waits only: %s, and the interrupt cannot be used", mode.reason);
		} else if (1 << i == SONDE_PROBE_TIMELINE && !SONDE_HAS_RESTART_HOOK) {
			row(name, "on, but of opcache's restarts only those by opcache_reset(), before PHP 8.4");
		} else {
			row(name, "on");
		}
	}
}

void sonde_info_print(void)
{
	const char *why_off = sonde_process_why_off();

	php_info_print_table_start();
	row("Version", SONDE_VERSION);
	if (why_off) {
		row("Recording", "off: %s", why_off);
	} else {
		row("Recording", "on, to %s", sonde_settings.dir);
	}
	if (sonde_settings.dir) {
		sonde_mode mode = sonde_trigger_mode();
		row("Trigger", "%s: %s", mode.trigger, mode.reason);
		if (mode.adaptive) {
			row("Rate", "%u Hz, falling to %u under load", mode.hz, SONDE_HZ_LEAST);
		} else {
			row("Rate", mode.hz == mode.hz_asked ? "%u Hz" : "%u Hz, of the %u asked for", mode.hz, mode.hz_asked);
		}
		print_probes(mode);
	}
#ifdef SONDE_DEBUG_STATS
	row("Exact counters", "on");
#endif
	print_problems();
	php_info_print_table_end();

	php_info_print_table_start();
	php_info_print_table_header(3, "Setting", "Value", "From");
	sonde_settings_list(print_setting);
	php_info_print_table_end();
}
