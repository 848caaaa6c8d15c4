/* The checks that every kind of PHP shares. */
#include <string.h>
#include <strings.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "format/format.h"
#include "util/files.h"
#include "util/text.h"
#include "util/units.h"

#define OLDEST_PHP "8.1"

bool check_php(const php_info *info, const char *title)
{
	const char *version = php_info_value(info, "PHP Version");

	remark_heading("%s: %s", title, info->binary);
	if (info->output.failure || !*version) {
		remark(REMARK_PROBLEM, "it does not answer -i as PHP does: %s",
			info->output.failure ? info->output.failure : "no version is printed");
		remark_remedy("run %s -i to see more, or name another with --php or --fpm", remark_quote(info->binary));
		return false;
	}
	if (strverscmp(version, OLDEST_PHP) < 0) {
		remark(REMARK_PROBLEM, "this is PHP %s", version);
		remark_remedy("Sonde needs PHP " OLDEST_PHP " or later; name another with --php or --fpm");
		return false;
	}
	remark(REMARK_OK, "PHP %s (%s)", version, php_info_value(info, "PHP Extension Build"));
	return true;
}

/* One of PHP's start-up warnings about Sonde, from `phrase` on. */
static const char *find_warning(const php_info *info, const char *phrase)
{
	for (size_t i = 0; i < info->output.lines.count; i++) {
		const char *line = info->output.lines.items[i];
		bool ours = strstr(line, "sonde.so") || strstr(line, "\"sonde\"") || strstr(line, " sonde: ");
		if (ours && strstr(line, phrase)) {
			return strstr(line, phrase);
		}
	}
	return NULL;
}

bool check_load_failure(const php_info *info)
{
	const char *warning = find_warning(info, "Unable to load");
	bool other_abi = find_warning(info, "Unable to initialize") || (warning && strstr(warning, "undefined symbol"));

	if (other_abi) {
		remark(REMARK_PROBLEM, "sonde.so was built for another PHP, so this one warns at every start");
		remark_remedy("build it for this one: make install PHP_CONFIG=/path/to/its/php-config");
	} else if (warning) {
		remark(REMARK_PROBLEM, "PHP warns at every start: %s", warning);
		remark_remedy("install sonde.so there, or correct the line extension=... in the ini files");
	} else if (find_warning(info, "appears to be a PHP extension") || find_warning(info, "valid Zend extension")) {
		remark(REMARK_PROBLEM, "an ini file loads Sonde with zend_extension=");
		remark_remedy("write extension= instead");
		return true;
	}
	return other_abi || warning;
}

/* Where `make` or `make install` left it. */
static char *extension_near_command(void)
{
	static const char *const places[] = {"sonde.so", "../lib/sonde/sonde.so"};
	char *own = files_own_directory(), *found = NULL;

	for (size_t i = 0; own && !found && i < COUNT_OF(places); i++) {
		char *path = memory_printf("%s/%s", own, places[i]);
		found = realpath(path, NULL);
		free(path);
	}
	free(own);
	return found ? found : memory_strdup("sonde.so");
}

void check_missing_extension(const php_info *info, const char *sapi, remark_kind kind)
{
	const char *version = php_info_value(info, "PHP Version");
	const char *scanned = php_info_value(info, "Scan this dir for additional .ini files");
	int minor = (int) (strrchr(version, '.') ? strrchr(version, '.') - version : 0);
	char *packaged = memory_printf("/etc/php/%.*s/mods-available/sonde.ini", minor, version);
	bool command_line = strcmp(sapi, "cli") == 0;

	remark(kind, "the extension is not loaded%s", command_line ? ", so queue workers and cron jobs do not record" : "");
	if (text_starts_with(scanned, "/etc/php/") && access(packaged, F_OK) == 0) {
		if (command_line) {
			remark_remedy("for one: php -d extension=sonde -d sonde.dir=/var/spool/sonde SCRIPT");
		}
		remark_remedy("%ssudo phpenmod -v %.*s -s %s sonde%s", command_line ? "for all: " : "", minor, version, sapi,
			command_line ? "" : ", and restart FPM");
	} else {
		char *extension = extension_near_command();
		if (command_line) {
			remark_remedy("for one: php -d extension=%s -d sonde.dir=DIR SCRIPT", remark_quote(extension));
		}
		bool scans = *scanned == '/';
		remark_remedy("%sput extension=%s and sonde.dir=DIR in %.*s/%s%s", command_line ? "for all: " : "", extension,
			(int) (scans ? strcspn(scanned, ":") : BUFSIZ),
			scans ? scanned : php_info_value(info, "Configuration File (php.ini) Path"),
			scans ? "sonde.ini" : "php.ini", command_line ? "" : ", and restart FPM");
		free(extension);
	}
	free(packaged);
}

static void check_settings(const php_info *info)
{
	buffer changed = {0};

	for (size_t i = info->first; i < info->end; i++) {
		const char *line = info->output.lines.items[i], *problem = php_info_match(line, "Problems");
		const char *value = strstr(line, " => "), *origin = strrchr(line, '>');
		if (problem) {
			remark(REMARK_PROBLEM, "%s", problem + (text_starts_with(problem, "sonde: ") ? strlen("sonde: ") : 0));
			remark_remedy("%s",
				strstr(problem, " is ignored") ? "correct or remove that setting"
											   : "check the process's limits and sandbox");
		} else if (text_starts_with(line, "sonde.") && value && origin - value > 4 &&
			!php_info_match(line, "sonde.dir") && strcmp(origin, "> default") != 0) {
			buffer_printf(&changed, "%s%.*s=%.*s (%s)", changed.length ? ", " : "", (int) (value - line), line,
				(int) (origin - value - 6), value + 4, origin + 2);
		}
	}
	/* `sonde run` brings settings of its own. */
	if (!info->through_run) {
		remark(REMARK_OK, "settings: %s", changed.length ? changed.data : "the defaults");
	}
	buffer_free(&changed);
}

static void check_trigger(const php_info *info)
{
	const char *trigger = php_info_sonde_value(info, "Trigger"), *rate = php_info_sonde_value(info, "Rate");
	struct utsname system = {0};
	struct timespec tick = {0};

	uname(&system);
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	bool unfit = strstr(trigger, "kernel refused") || strstr(trigger, "on this kernel");
	bool capped = strstr(rate, "asked for");
	remark(unfit || capped ? REMARK_NOTE : REMARK_OK, "%s, by %s (Linux %s on %s, with a tick of %s)", rate, trigger,
		system.release, system.machine, units_duration(tick.tv_nsec).text);
	if (unfit) {
		remark_remedy("the signal needs Linux 5.10 on x86-64 or 5.16 on arm64, and a sandbox that allows CPU timers");
	} else if (capped) {
		remark_remedy("a rate above the tick needs the interrupt: sonde.trigger=auto and opcache.jit=disable");
	}
}

static void check_probes(const php_info *info)
{
	buffer on = {0};

	for (size_t i = info->first; i < info->end; i++) {
		const char *line = info->output.lines.items[i], *state = strstr(line, " => ");
		if (!text_starts_with(line, "Probe ") || !state) {
			continue;
		}
		const char *name = line + strlen("Probe ");
		int length = (int) (state - name);
		state += strlen(" => ");
		if (text_starts_with(state, "on")) {
			buffer_printf(&on, "%s%.*s", on.length ? ", " : "", length, name);
		} else if (text_starts_with(state, "off")) {
			remark(REMARK_NOTE, "the probe %.*s is %s", length, name, state);
			remark_remedy("add %.*s to sonde.probes", length, name);
		} else {
			remark(REMARK_PROBLEM, "the probe %.*s records %s", length, name, state);
			remark_remedy("use a newer kernel, or set opcache.jit=disable");
		}
	}
	if (on.length) {
		remark(REMARK_OK, "probes on: %s", on.data);
	}
	buffer_free(&on);
}

static void check_neighbours(const php_info *info)
{
	static const char hooks_calls[] = "hooks every call while it is active, which slows PHP and distorts the profile";
	static const char samples[] = "is a sampling profiler too: while it runs, its cost shows in the profile";
	static const struct {
		const char *module, *effect;
		const char *setting, *off; /* that makes it harmless */
	} neighbours[] = {
		{"xdebug", hooks_calls, "xdebug.mode", "off"},
		{"pcov", hooks_calls, "pcov.enabled", "0"},
		{"xhprof", hooks_calls, NULL, NULL},
		{"tideways_xhprof", hooks_calls, NULL, NULL},
		{"blackfire", hooks_calls, NULL, NULL},
		{"spx", hooks_calls, NULL, NULL},
		{"memprof", "replaces PHP's heap while it is active, which hides allocations", NULL, NULL},
		{"excimer", samples, NULL, NULL},
		{"datadog-profiling", samples, NULL, NULL},
	};

	for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
		const char *name = neighbours[i].setting, *value = name ? php_info_value(info, name) : "";
		bool harmless = strncasecmp(value, "off", 3) == 0 || *value == '0' || text_starts_with(value, "no value");
		if (harmless || !php_info_has_module(info, neighbours[i].module)) {
			continue;
		}
		remark(REMARK_NOTE, "%s %s", neighbours[i].module, neighbours[i].effect);
		if (name) {
			remark_remedy("set %s=%s where you profile", name, neighbours[i].off);
		} else {
			remark_remedy("use one profiler at a time");
		}
	}
}

void check_loaded_extension(const php_info *info)
{
	const char *version = php_info_sonde_value(info, "Version");

	if (strcmp(version, SONDE_VERSION) != 0) {
		remark(REMARK_NOTE, "the extension is version %s, and this command " SONDE_VERSION, version);
		remark_remedy("install both from one release");
	}
	if (find_warning(info, "already loaded")) {
		remark(REMARK_PROBLEM, "the extension is loaded twice, so PHP warns at every start");
		remark_remedy("keep one line extension=... for it in the ini files");
	}
	check_settings(info);
	check_trigger(info);
	check_probes(info);
	check_neighbours(info);
}
