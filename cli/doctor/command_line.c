/* Command-line PHP, which needs no setting up for `sonde run`, and some for workers that always record. */
#include <string.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "util/text.h"

/* Only `sonde run` itself knows where it looks, and why what it finds does not fit. */
static void check_run(const char *binary)
{
	php_info info = php_info_read(binary, true);

	if (php_info_has_sonde(&info)) {
		remark(REMARK_OK, "sonde run finds an extension that fits");
		check_loaded_extension(&info);
	} else {
		const char *reason = "it gives no reason";
		for (size_t i = info.output.lines.count; i-- > 0;) {
			if (text_starts_with(info.output.lines.items[i], "sonde: ")) {
				reason = info.output.lines.items[i] + strlen("sonde: ");
			}
		}
		remark(REMARK_PROBLEM, "sonde run cannot profile it: %s", reason);
		remark_remedy("build the extension for this PHP: make install PHP_CONFIG=/path/to/its/php-config");
	}
	php_info_free(&info);
}

static void check_recording(const php_info *info, spool_list *spools)
{
	if (*info->dir) {
		check_spool_access("every script", info->dir, NULL, NULL);
		spool_list_add(spools, info->dir);
	} else {
		remark(REMARK_NOTE, "sonde.dir is not set, so queue workers and cron jobs do not record");
		remark_remedy("start them with SONDE_DIR=DIR, or set sonde.dir for all");
	}
}

void check_command_line(const char *binary, spool_list *spools)
{
	php_info info = php_info_read(binary, false);

	if (check_php(&info, "Command line")) {
		if (php_info_has_sonde(&info)) {
			remark(REMARK_OK, "the extension is loaded");
			check_loaded_extension(&info);
			check_recording(&info, spools);
		} else if (!check_load_failure(&info)) {
			check_run(binary);
			check_missing_extension(&info, "cli", REMARK_NOTE);
		}
		check_limits(getpid(), 0, 0);
	}
	php_info_free(&info);
}
