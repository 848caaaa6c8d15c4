#include "commands/command.h"
#include "output/terminal/session.h"
#include "output/terminal/top.h"
#include "util/message.h"

#define WINDOW_DEFAULT (10 * NS_PER_SECOND)
#define WINDOW_MAX (3600 * NS_PER_SECOND)
#define REFRESH NS_PER_SECOND
#define PRINTED_HEIGHT 50
/* On a spool that is slow to read, top rests this many times as long as it worked. */
#define REST_FACTOR 4

/* Returns whether the data must be read again. */
static bool press(int key, frame_settings *settings, profile_type *type)
{
	switch (key) {
		case 't':
		case '\t':
			*type = (*type + 1) % TYPE_COUNT;
			return true;
		case 'T':
			*type = (*type + TYPE_COUNT - 1) % TYPE_COUNT;
			return true;
		case 's':
			settings->by_total = !settings->by_total;
			return false;
		case 'r':
			settings->stacks_only = !settings->stacks_only;
			return false;
		case ' ':
		case 'p':
			settings->paused = !settings->paused;
			return !settings->paused;
		default:
			return false;
	}
}

static int watch(window *w, profile_type type)
{
	frame_settings settings = {.interactive = true};
	int64_t due = units_monotonic() + REFRESH;
	/* A warning would land in the picture, which counts damaged files instead. */
	w->files.quiet = true;
	for (;;) {
		screen picture = screen_open();
		frame_draw(&picture, w, &settings, picture.height);
		session_show(&picture);

		int key = session_wait(due);
		if (key == 'q' || key == 'Q' || key == SESSION_CLOSED) {
			return STATUS_OK;
		}
		int64_t start = units_monotonic();
		bool stale = press(key, &settings, &type) || (start >= due && !settings.paused);
		if (stale && !window_read(w, type)) {
			/* Its message goes with the picture, so this one stays. */
			session_end();
			message_error("%s can no longer be read", w->what->inputs[0]);
			return STATUS_FAILURE;
		}
		if (stale || start >= due) {
			int64_t end = units_monotonic(), rest = REST_FACTOR * (end - start);
			due = end + (rest > REFRESH ? rest : REFRESH);
		}
	}
}

static int top_main(int argc, char **argv)
{
	static const struct option words[] = {
		QUERY_OPTIONS,
		{"window", required_argument, NULL, 'w'},
		{"once", no_argument, NULL, '1'},
		{0},
	};
	query what = {0};
	window w = {.what = &what, .length = WINDOW_DEFAULT};
	bool once = false;
	for (int option; (option = options_next(argc, argv, "t:", words)) != -1;) {
		if (option == 'w') {
			w.length = options_duration("--window", optarg);
		} else if (!query_option(&what, option, optarg)) {
			once = true;
		}
	}
	if (w.length < REFRESH || w.length > WINDOW_MAX) {
		message_usage("--window takes a duration from 1s to 1h");
	}
	query_finish(&what, argc - optind, argv + optind);

	int status = window_read(&w, what.type) ? STATUS_OK : STATUS_FAILURE;
	if (status == STATUS_OK && !once && session_begin()) {
		status = watch(&w, what.type);
		session_end();
	} else if (status == STATUS_OK) {
		screen out = screen_open();
		frame_draw(&out, &w, &(frame_settings){0}, PRINTED_HEIGHT);
		screen_flush(&out);
	}
	window_free(&w);
	return status;
}

const command command_top = {
	.name = "top",
	.summary = "Watch every process that records into a directory",
	.help = "Usage: sonde top [OPTION...] DIR\n"
			"Shows the hottest functions, operations and endpoints of the last seconds, and\n"
			"the requests that have been running for over a second, with their stacks and\n"
			"the statement or call that they are in.\n"
			"Keys: t and T switch the type, s sorts by self or total, r shows only running\n"
			"requests, space pauses, q quits.\n"
			"\n"
			"  --window DURATION       How far to look back (10s)\n"
			"  --once                  Print one picture and exit, as in a pipe\n" QUERY_HELP,
	.run = top_main,
};
