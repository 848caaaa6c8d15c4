#include "commands/answers.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "commands/deploy.h"
#include "commands/diff.h"
#include "commands/report.h"
#include "output/deploys_json.h"
#include "output/running_json.h"
#include "serve/jobs.h"
#include "serve/metrics.h"
#include "serve/zone.h"
#include "util/message.h"

/* Long enough to have a sample of every request that is running. */
#define RUNNING_WINDOW (10 * NS_PER_SECOND)

static int outline_answer(served_form form, int argc, char **argv)
{
	static const struct option words[] = {{"source", no_argument, NULL, 's'}, {0}};
	bool source = false, live = false;
	while (options_next(argc, argv, "", words) != -1) {
		source = true;
	}
	query what = {0};
	query_finish(&what, argc - optind, argv + optind);
	for (size_t i = 0; i < what.input_count; i++) {
		struct stat status;
		live |= stat(what.inputs[i], &status) != 0 || S_ISDIR(status.st_mode);
	}
	presences seen = served_presences(&what);
	json_t *root = json_pack("{sI sb sb}", "now", INT(units_now() / NS_PER_MS), "live", live, "source", source);
	write_json(joined_json(root, presences_json(&seen)), stdout, JSON_COMPACT);
	presences_free(&seen);
	query_free(&what);
	return STATUS_OK;
}

static int running_answer(served_form form, int argc, char **argv)
{
	static const struct option words[] = {QUERY_OPTIONS, {0}};
	query what = {0};
	for (int option; (option = options_next(argc, argv, "", words)) != -1;) {
		query_option(&what, option, optarg);
	}
	query_finish(&what, argc - optind, argv + optind);
	/* What is running is running now, whatever range the page shows. */
	what.filter.since = what.filter.until = 0;
	window w = {.what = &what, .length = RUNNING_WINDOW, .only_running = true};
	if (!window_read(&w, TYPE_WALL)) {
		w.time = units_now();
	}
	write_json(running_json(&w), stdout, JSON_COMPACT);
	window_free(&w);
	return STATUS_OK;
}

static const struct {
	const char *name;
	int (*run)(served_form form, int argc, char **argv);
	served_form form;
} answers[] = {
	{"report", report_answer, SERVED_JSON},
	{"view", report_answer, SERVED_VIEW},
	{"page", report_answer, SERVED_PAGE},
	{"diff", diff_answer, SERVED_JSON},
	{"diff-view", diff_answer, SERVED_VIEW},
	{"diff-page", diff_answer, SERVED_PAGE},
	{"outline", outline_answer, SERVED_JSON},
	{"running", running_answer, SERVED_JSON},
	{"deploy", deploy_answer, SERVED_JSON},
	{"alarms", deploy_alarms_answer, SERVED_JSON},
};

/* A spool that PHP has not made yet must not hide the others. Returns the new count, with at least one input. */
static int drop_missing_inputs(int argc, char **argv)
{
	int first = 1;
	while (first < argc && strcmp(argv[first++], "--") != 0) {
	}
	int kept = first;
	for (int i = first; i < argc; i++) {
		if (access(argv[i], R_OK) == 0) {
			argv[kept++] = argv[i];
		} else if (errno != ENOENT) {
			message_error("cannot read '%s': %s", argv[i], strerror(errno));
			exit(JOB_STATUS_NO_INPUT);
		}
	}
	return MIN(MAX(kept, first + 1), argc);
}

int answers_run(const char *name, int argc, char **argv)
{
	jobs_limit_self();
	/* It stays, so it keeps the inputs that are missing for now. They follow a "--". */
	if (strcmp(name, "metrics") == 0 && argc > 2) {
		metrics_answer(argv + 2, (size_t) argc - 2);
		return STATUS_OK;
	}
	for (size_t i = 0; i < COUNT_OF(answers); i++) {
		if (strcmp(answers[i].name, name) == 0) {
			return answers[i].run(answers[i].form, drop_missing_inputs(zone_take_options(argc, argv), argv), argv);
		}
	}
	message_usage("unknown option '--answer'");
}
