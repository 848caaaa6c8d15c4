#include <signal.h>
#include <sys/stat.h>

#include "archive/archiver.h"
#include "archive/pace.h"
#include "commands/command.h"
#include "util/message.h"
#include "util/options.h"
#include "util/parallel.h"
#include "util/stop.h"

#define SIZE_MIN (1 << 20)

static bool parse_options(archiver *into, int argc, char **argv)
{
	static const struct option words[] = {
		{"once", no_argument, NULL, 'o'},
		{"check", no_argument, NULL, 'c'},
		{"max-age", required_argument, NULL, 'a'},
		{"max-size", required_argument, NULL, 's'},
		{0},
	};
	bool once = false;
	for (int option; (option = options_next(argc, argv, "", words)) != -1;) {
		once |= option == 'o' || option == 'c';
		into->check |= option == 'c';
		if (option == 'a' && (into->max_age = options_duration("--max-age", optarg)) < HISTORY_DAY) {
			message_usage("--max-age takes at least a day, such as 7d, not '%s'", optarg);
		}
		if (option == 's' && (!units_parse_size(optarg, &into->max_size) || into->max_size < SIZE_MIN)) {
			message_usage("--max-size takes a size of at least 1M, such as 500M or 2G, not '%s'", optarg);
		}
	}
	if (argc - optind != 1) {
		message_usage("archive needs one spool directory");
	}
	into->directory = argv[optind];
	struct stat status;
	if (stat(into->directory, &status) == 0 && !S_ISDIR(status.st_mode)) {
		message_usage("'%s' is a file; archive takes the directory that holds the recordings", into->directory);
	}
	return once;
}

static void tell_of_problem(const archiver *of, const char *sequel)
{
	message_error("cannot archive '%s': %s%s", of->directory, of->problem, sequel);
}

static void tell_of_history(const archiver *of)
{
	if (!of->extent.last) {
		message_note("there is nothing to archive in '%s' yet", of->directory);
		return;
	}
	message_note("archived %s of recordings; the history has %s, from %s to %s", units_bytes(of->taken).text,
		units_bytes(of->size).text, units_time(of->extent.first).text, units_time(of->extent.last).text);
}

/* Trouble that may pass, such as a full disk, is said once and tried again. */
static int keep_archiving(archiver *of)
{
	for (bool said = false; !stop_requested() && !of->refused;) {
		if (of->problem && !said) {
			tell_of_problem(of, "; it will be tried again");
		} else if (!of->problem && said) {
			message_note("archiving '%s' again", of->directory);
		}
		said = of->problem;
		stop_sleep(pace_time_to_next(of->pause, units_now()));
		if (!stop_requested()) {
			archiver_pass(of, false);
		}
	}
	if (of->refused) {
		tell_of_problem(of, "");
	}
	return of->refused ? STATUS_FAILURE : STATUS_OK;
}

static int archive_main(int argc, char **argv)
{
	archiver a = {0};
	bool once = parse_options(&a, argc, argv);
	parallel_set_threads(1); /* the other cores are the application's */
	memory_keep_freed();
	signal(SIGXFSZ, SIG_IGN);
	stop_watch();
	archiver_pass(&a, true);
	int status = STATUS_FAILURE;
	if (!once) {
		status = keep_archiving(&a);
	} else if (a.problem) {
		tell_of_problem(&a, "");
	} else if (stop_requested()) {
		message_error("stopped before the end; what was archived stays");
	} else {
		tell_of_history(&a);
		status = STATUS_OK;
	}
	archiver_free(&a);
	return status;
}

const command command_archive = {
	.name = "archive",
	.summary = "Keep a month of a spool's history, which every verb then reads",
	.help = "Usage: sonde archive [--once] [--check] [--max-age DURATION] [--max-size SIZE] DIR\n"
			"Adds up the spool by the minute, and by the hour as it ages, in DIR/history/.\n"
			"It keeps each endpoint's slowest and failed requests whole, and runs until it\n"
			"is stopped. The history remembers its limits.\n"
			"\n"
			"  --once                  Archive what is there now, and exit\n"
			"  --check                 The same, after searching it all for damage to mend\n"
			"  --max-age DURATION      Forget the days before that (30d)\n"
			"  --max-size SIZE         Coarsen, and at last forget, to stay within it (2G)\n",
	.run = archive_main,
};
