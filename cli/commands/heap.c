/* sonde heap: asks running workers who keeps their memory, through a file in the spool, and reads their answers there.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "analysis/roll_call.h"
#include "commands/command.h"
#include "commands/order.h"
#include "commands/report.h"
#include "output/terminal/print.h"
#include "util/stop.h"
#include "util/message.h"

#define TIMEOUT_DEFAULT (10 * NS_PER_SECOND)
#define POLL (100 * NS_PER_MS)
/* On a spool that is slow to list, it rests this many times as long as it worked. */
#define REST_FACTOR 4
#define PID_MAX (1 << 22) /* Linux's */
#define ROWS_DEFAULT 15
#define NAMES_LISTED 5

typedef struct {
	char *spool;
	int64_t pid, timeout;
	view how;
	bool json;
} heap_options;

static heap_options parse_options(int argc, char **argv)
{
	static const struct option words[] = {
		{"pid", required_argument, NULL, 'p'},
		{"timeout", required_argument, NULL, 'T'},
		{"json", no_argument, NULL, 'j'},
		{"rows", required_argument, NULL, 'n'},
		{0},
	};
	heap_options options = {.timeout = TIMEOUT_DEFAULT, .how.rows = ROWS_DEFAULT};
	for (int option; (option = options_next(argc, argv, "n:", words)) != -1;) {
		if (option == 'p') {
			options.pid = options_integer("--pid", optarg, 1, PID_MAX);
		} else if (option == 'T') {
			options.timeout = options_duration("--timeout", optarg);
			if (options.timeout <= 0 || options.timeout > SONDE_ASK_MAX_SECONDS * NS_PER_SECOND) {
				message_usage(
					"--timeout must be more than 0 and at most %dm, not '%s'", SONDE_ASK_MAX_SECONDS / 60, optarg);
			}
		} else if (option == 'n') {
			options.how.rows = options_rows(optarg);
		} else {
			options.json = true;
		}
	}
	if (argc - optind != 1) {
		message_usage("give one DIR, the directory that sonde.dir names");
	}
	options.spool = argv[optind];
	return options;
}

/* A spool has room for one question. Askers lock the directory, which a kill unlocks. Returns the lock. */
static int await_turn(const heap_options *options)
{
	int lock = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0) {
		message_die("cannot read %s, where the answers go: %s; run this with sudo", options->spool, strerror(errno));
	}
	int64_t deadline = units_monotonic() + options->timeout;
	for (bool told = false; flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; told = true) {
		if (units_monotonic() >= deadline) {
			message_die("another 'sonde heap' is still asking in %s; try again when it has ended", options->spool);
		}
		if (!told) {
			message_note("waiting for another 'sonde heap' to end");
		}
		usleep(POLL / NS_PER_US);
	}
	return lock;
}

static bool is_in_place(const struct stat *question)
{
	struct stat now;
	return lstat(SONDE_ASK_FILE, &now) == 0 && now.st_ino == question->st_ino &&
		scan_modified(&now) == scan_modified(question);
}

/* Returns false, having said why, if the wait was cut short. */
static bool await_answers(roll_call *call, const heap_options *options, const struct stat *question)
{
	int64_t deadline = units_monotonic() + options->timeout, rest = POLL;
	for (bool spoiled = false;;) {
		stop_sleep(MIN(rest, deadline - units_monotonic()));
		if (stop_requested()) {
			message_error("interrupted; 'sonde report -t retained' shows the answers that were given");
			return false;
		}
		int64_t start = units_monotonic();
		if (!roll_call_look(call)) {
			return false;
		}
		if (roll_call_is_over(call) || start >= deadline) {
			return true;
		}
		if (!spoiled && !is_in_place(question)) {
			spoiled = true;
			message_warning("something has replaced or removed %s/" SONDE_ASK_FILE ", so workers may miss the question",
				options->spool);
		}
		rest = MAX(POLL, REST_FACTOR * (units_monotonic() - start));
	}
}

static bool ask(roll_call *call, const heap_options *options)
{
	int lock = await_turn(options);
	bool ok = roll_call_look(call);
	if (ok) {
		sigset_t mask;
		struct stat question = {0};
		sigprocmask(SIG_SETMASK, NULL, &mask);
		stop_watch();
		order_put(options->spool, SONDE_ASK_FILE, options->pid, units_now() + options->timeout);
		lstat(SONDE_ASK_FILE, &question);
		ok = await_answers(call, options, &question);
		if (is_in_place(&question)) {
			unlink(SONDE_ASK_FILE);
		}
		sigprocmask(SIG_SETMASK, &mask, NULL);
	}
	close(lock);
	return ok;
}

/* Containers that share a spool can have the same pids, and differ in their host's name. */
static void add_name(buffer *to, const roll_call *call, const respondent *who)
{
	const char *host = who->host ? who->host : "";
	bool one_host = true;
	ARRAY_EACH (other, call->all) {
		one_host &= !other->host || strcmp(other->host, host) == 0;
	}
	buffer_printf(to, "pid %" PRIu64, who->pid);
	buffer_printf(to, one_host || !*host ? "%.0s" : " on %s", host);
	buffer_printf(to, *who->command ? " (%s)" : "%s", who->command);
}

/* NULL if nobody has that standing. The caller frees it. */
static char *list_names(const roll_call *call, standing wanted)
{
	buffer names = {0};
	size_t count = 0;
	ARRAY_EACH (each, call->all) {
		bool listed = roll_call_standing(call, each) == wanted && (wanted != STANDING_ANSWERED || each->heaps);
		if (listed && count++ < NAMES_LISTED) {
			buffer_add_text(&names, count > 1 ? ", " : "");
			add_name(&names, call, each);
		}
	}
	if (count > NAMES_LISTED) {
		buffer_printf(&names, " and %zu more", count - NAMES_LISTED);
	}
	return names.data;
}

/* Returns whether there are any. */
static bool tell_of(const roll_call *call, standing wanted, const char *before, const char *after)
{
	char *names = list_names(call, wanted);
	bool any = names;
	if (any) {
		(wanted == STANDING_ANSWERED ? message_note : message_warning)("%s %s%s", before, names, after);
	}
	free(names);
	return any;
}

/* Returns whether it has said anything. */
static bool tell_of_the_missing(const roll_call *call)
{
	static const struct {
		standing is;
		const char *why;
	} reasons[] = {
		{STANDING_AWAITED,
			": blocked, in a call that allocates nothing, or still walking a large heap; a longer --timeout may help"},
		{STANDING_IDLE, ": idle, or killed; a worker answers only while it works"},
		{STANDING_EXITED, ": exited meanwhile"},
		{STANDING_UNABLE, ": the probe 'retained' is off, or the extension is older than it"},
		{STANDING_FOREIGN, ": a worker answers only its own user and root; run this with sudo"},
	};
	bool told = false;
	ARRAY_EACH (each, call->all) {
		ARRAY_EACH (failure, each->failures) {
			buffer name = {0};
			add_name(&name, call, each);
			message_warning("the snapshot of %s failed: %s", name.data, *failure);
			buffer_free(&name);
			told = true;
		}
	}
	for (size_t i = 0; i < COUNT_OF(reasons); i++) {
		told |= tell_of(call, reasons[i].is, "no answer from", reasons[i].why);
	}
	return told;
}

static void tell_of_nobody(const roll_call *call, const heap_options *options)
{
	if (call->pid) {
		message_warning("pid %" PRIu64 " has not recorded in %s in the last minute; in a container, give the pid that "
						"the process has there",
			call->pid, options->spool);
	}
	if (!tell_of(call, STANDING_OTHER, "those that have recorded are", "") &&
		!tell_of(call, STANDING_WEB, "only web requests were served, by", "; --pid asks one of them")) {
		message_warning("no process is at work in %s: the workers are idle, or their sonde.dir is another directory; "
						"'sonde doctor' can say which",
			options->spool);
	}
}

static bool show(roll_call *call, const heap_options *options)
{
	query what = {&options->spool, 1, .type = TYPE_RETAINED, .type_given = true};
	aggregate_shape shape = {KEEP_OVERVIEW | KEEP_DETAILS | (options->json ? 0 : KEEP_NAMES),
		.timelines.slowest = options->json ? options->how.rows : 0};
	bool ok = roll_call_take_files(call, &what.files);
	if (ok) {
		analysis a = analysis_new(query_read(&what, &shape), TYPE_RETAINED);
		if (options->json) {
			report_write_json(&a, &what, &options->how);
		} else {
			screen out = screen_open();
			print_retainers(&out, &a, options->how.rows);
			screen_flush(&out);
		}
		analysis_free(&a);
	}
	query_free(&what);
	return ok;
}

static bool conclude(roll_call *call, const heap_options *options)
{
	bool answered = tell_of(call, STANDING_ANSWERED, "answered:", "");
	if (!tell_of_the_missing(call) && !answered) {
		tell_of_nobody(call, options);
	}
	if (call->files.damaged) {
		message_warning("%zu files or directories in %s are damaged, or not for you to read; answers there are missed",
			call->files.damaged, options->spool);
	}
	if (!answered) {
		message_error("no worker has shown its heap");
	}
	return answered && show(call, options);
}

static int run(int argc, char **argv)
{
	heap_options options = parse_options(argc, argv);
	order_enter_spool(options.spool);
	char here[] = ".";
	roll_call call = {.spool = here, .pid = (uint64_t) options.pid};
	bool ok = ask(&call, &options) && conclude(&call, &options);
	roll_call_free(&call);
	return ok ? STATUS_OK : STATUS_FAILURE;
}

const command command_heap = {
	.name = "heap",
	.summary = "Ask running workers who keeps their memory",
	.help = "Usage: sonde heap [--pid PID] [OPTION...] DIR\n"
			"\n"
			"Asks the scripts and job workers that record in DIR who keeps their memory, waits,\n"
			"and prints the answer. Each pauses only to copy itself. Ask again for growth by path.\n"
			"\n"
			"  --pid PID               Ask only this process, even in a web request\n"
			"  --timeout DURATION      How long to wait, up to 10m (10s)\n"
			"  -n, --rows N            Rows in the table (15)\n"
			"  --json                  As 'report --json -t retained', for those that answered\n",
	.run = run,
};
