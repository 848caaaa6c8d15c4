/* sonde boost: asks running processes for finer sampling, through the spool's boost file. */
#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/order.h"
#include "format/format.h"
#include "read/scan.h"
#include "util/message.h"
#include "util/options.h"
#include "util/text.h"
#include "util/units.h"

#define DEFAULT_HZ 1000
#define DEFAULT_DURATION (30 * NS_PER_SECOND)
#define NOTICE_TIME (600 * NS_PER_MS) /* processes look twice a second */

static void wait_until_noticed(void)
{
	nanosleep(&(struct timespec){0, NOTICE_TIME}, NULL);
}

static void start(const char *spool, int64_t hz, int64_t duration)
{
	int64_t now = units_now();
	/* The duration counts from when every process has noticed, as far as the limit allows. */
	int64_t longest = SONDE_BOOST_MAX_SECONDS * NS_PER_SECOND;
	int64_t end = now + (duration + NOTICE_TIME < longest ? duration + NOTICE_TIME : longest);
	buffer word = {0};

	order_put(spool, SONDE_BOOST_FILE, hz, end);
	wait_until_noticed();
	message_note("sampling at %s Hz until %s; processes under JIT stay at the kernel's tick rate", units_count(hz).text,
		units_time(end).text);
	text_add_shell_word(&word, spool);
	message_note("afterwards: sonde report --since @%lld %s", (long long) (now / NS_PER_SECOND), word.data);
	buffer_free(&word);
}

static void stop(const char *spool)
{
	struct stat status;

	if (lstat(SONDE_BOOST_FILE, &status) != 0 || scan_modified(&status) < units_now()) {
		unlink(SONDE_BOOST_FILE);
		message_note("no boost is running in %s", spool);
		return;
	}
	if (unlink(SONDE_BOOST_FILE) != 0) {
		order_refuse(spool, SONDE_BOOST_FILE, errno);
	}
	wait_until_noticed();
	message_note("the boost has ended");
}

static int run(int argc, char **argv)
{
	static const struct option words[] = {
		{"hz", required_argument, NULL, 'z'},
		{"for", required_argument, NULL, 'f'},
		{"stop", no_argument, NULL, 's'},
		{0},
	};
	int64_t hz = 0, duration = 0;
	bool stopping = false;

	for (int option; (option = options_next(argc, argv, "", words)) != -1;) {
		if (option == 'z') {
			hz = options_integer("--hz", optarg, 1, SONDE_HZ_MAX);
		} else if (option == 'f') {
			duration = options_duration("--for", optarg);
			if (duration <= 0 || duration > SONDE_BOOST_MAX_SECONDS * NS_PER_SECOND) {
				message_usage("--for must be more than 0 and at most %dm, not '%s'; --stop ends a boost",
					SONDE_BOOST_MAX_SECONDS / 60, optarg);
			}
		} else {
			stopping = true;
		}
	}
	if (argc - optind != 1) {
		message_usage("give one DIR, the directory that sonde.dir names");
	}
	if (stopping && (hz || duration)) {
		message_usage("--stop takes neither --hz nor --for");
	}

	const char *spool = argv[optind];
	order_enter_spool(spool);
	if (stopping) {
		stop(spool);
	} else {
		start(spool, hz ? hz : DEFAULT_HZ, duration ? duration : DEFAULT_DURATION);
	}
	return STATUS_OK;
}

const command command_boost = {
	.name = "boost",
	.summary = "Sample running processes more finely for a while",
	.help = "Usage: sonde boost [--hz N] [--for DURATION] DIR\n"
			"       sonde boost --stop DIR\n"
			"\n"
			"Makes every process that records in DIR sample more finely, and watch every request's\n"
			"allocations, with no restart. Returns once they have noticed; the boost ends by itself.\n"
			"\n"
			"      --hz N          samples a second, up to 10000 (default 1000)\n"
			"      --for DURATION  such as 30s or 5m, up to 1h (default 30s)\n"
			"      --stop          end the boost now\n",
	.run = run,
};
