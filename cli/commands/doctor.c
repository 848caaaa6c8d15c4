/* sonde doctor: chooses the PHPs and spools to check. */
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "commands/command.h"
#include "doctor/checks.h"
#include "util/intern.h"
#include "util/message.h"
#include "util/options.h"
#include "util/units.h"

typedef struct {
	const char *php, *fpm, *fpm_config, *spool;
	settings backend;
} request;

static request parse(int argc, char **argv)
{
	static const struct option words[] = {
		{"php", required_argument, NULL, 'p'},
		{"fpm", required_argument, NULL, 'f'},
		{"fpm-config", required_argument, NULL, 'c'},
		{"to", required_argument, NULL, 't'},
		{"url", required_argument, NULL, 'u'},
		{0},
	};
	request asked = {0};

	for (int option; (option = options_next(argc, argv, "", words)) != -1;) {
		if (option == 'p') {
			asked.php = optarg;
		} else if (option == 'f') {
			asked.fpm = optarg;
		} else if (option == 'c') {
			asked.fpm_config = optarg;
		} else {
			asked.backend.given[option == 't' ? SETTING_TO : SETTING_URL] = optarg;
		}
	}
	if (argc - optind > 1) {
		message_usage("give at most one DIR");
	}
	asked.spool = argv[optind];
	return asked;
}

/* Each FPM on PATH or in the sbin directories, once. Returns how many there are. */
static size_t check_every_fpm(const request *asked, spool_list *spools)
{
	char *path = memory_printf("%s:/usr/local/sbin:/usr/sbin", getenv("PATH") ? getenv("PATH") : "");
	intern_table seen = {0};

	for (char *rest = path, *directory; (directory = strsep(&rest, ":"));) {
		char *pattern = memory_printf("%s/php-fpm*", directory);
		glob_t found = {0};
		if (*directory == '/') {
			glob(pattern, 0, NULL, &found);
		}
		for (size_t i = 0; i < found.gl_pathc; i++) {
			const char *version = strrchr(found.gl_pathv[i], '/') + strlen("/php-fpm");
			char *real = version[strspn(version, "0123456789.")] ? NULL : realpath(found.gl_pathv[i], NULL);
			size_t known = seen.entries.count;
			if (real && access(real, X_OK) == 0 && intern_add(&seen, real, strlen(real)) == known) {
				check_fpm(real, asked->fpm_config, asked->fpm_config != NULL, spools);
			}
			free(real);
		}
		globfree(&found);
		free(pattern);
	}
	size_t count = seen.entries.count;
	intern_free(&seen);
	free(path);
	return count;
}

static int run(int argc, char **argv)
{
	request asked = parse(argc, argv);
	bool wants_fpm = asked.fpm || asked.fpm_config;
	spool_list spools = {0};

	if (asked.spool) {
		spool_list_add(&spools, asked.spool);
	}
	if (asked.php || !wants_fpm) {
		check_command_line(asked.php ? asked.php : "php", &spools);
	}
	if (asked.fpm) {
		check_fpm(asked.fpm, asked.fpm_config, true, &spools);
	} else if ((wants_fpm || !asked.php) && check_every_fpm(&asked, &spools) == 0) {
		remark_heading("FPM");
		remark(wants_fpm ? REMARK_PROBLEM : REMARK_NOTE, "there is none on PATH or in the sbin directories");
		remark_remedy("if you use one, name it with --fpm");
	}
	for (size_t i = 0; i < spools.count; i++) {
		check_spool(spools.items[i], asked.spool && i == 0);
		free(spools.items[i]);
	}
	ARRAY_FREE(spools);
	check_backend(&asked.backend);

	size_t problems = remark_problems();
	if (problems) {
		remark_heading("%zu problem%s.", problems, units_plural((int64_t) problems));
	} else {
		remark_heading("No problems.");
	}
	return problems ? STATUS_FAILURE : STATUS_OK;
}

const command command_doctor = {
	.name = "doctor",
	.summary = "Say why there is no data, or why a probe is off",
	.help = "Usage: sonde doctor [--php PATH] [--fpm PATH] [OPTION...] [DIR]\n"
			"\n"
			"Checks the PHP on PATH and every FPM, or only those named; the spools that they\n"
			"record to, and DIR; and the agent's back end. It changes nothing. The status is\n"
			"1 if there is a problem. FPM's pools usually need sudo.\n"
			"\n"
			"  --php PATH              A command-line PHP\n"
			"  --fpm PATH              A php-fpm\n"
			"  --fpm-config FILE       Its php-fpm.conf, if that is not the built-in one\n"
			"  --to BACKEND            As for 'sonde agent'; by default from the environment\n"
			"                          or /etc/default/sonde-agent\n"
			"  --url URL               Likewise\n",
	.run = run,
};
