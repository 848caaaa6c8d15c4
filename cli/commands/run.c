#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "commands/command.h"
#include "read/source.h"
#include "run/child.h"
#include "run/summary.h"
#include "run/workspace.h"
#include "util/message.h"
#include "util/options.h"
#include "util/output.h"
#include "util/text.h"

#define DEFAULT_HZ 1000
#define COPY_BLOCK 65536

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

/* "bench-20260301-143005" for `php bench.php`. A word that names no file may be a secret. */
static char *default_stem(char *const *argv)
{
	const char *name = base_name(argv[0]);
	for (char *const *word = argv + 1; *word && text_starts_with(base_name(argv[0]), "php"); word++) {
		bool like_script = text_ends_with(*word, ".php") || text_ends_with(*word, ".phar") || word == argv + 1;
		if (like_script && access(*word, F_OK) == 0) {
			name = base_name(*word);
			break;
		}
	}
	buffer stem = {0};
	for (; *name && stem.length < 40 && !(*name == '.' && stem.length && isalpha((unsigned char) name[1])); name++) {
		if (isalnum((unsigned char) *name) || (stem.length && strchr("_-.", *name))) {
			buffer_add_byte(&stem, *name);
		}
	}
	char stamp[32];
	time_t now = time(NULL);
	struct tm local;
	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	buffer_printf(&stem, "%s-%s", stem.length ? "" : "php", stamp);
	return stem.data;
}

/* Creates the file, so that another run in the same second takes the next name. */
static char *claim_new_name(const char *stem)
{
	char *path = memory_printf("%s" SONDE_FILE_SUFFIX, stem);
	for (int number = 2; mknod(path, S_IFREG | 0640, 0) != 0 && errno == EEXIST; number++) {
		free(path);
		path = memory_printf("%s-%d" SONDE_FILE_SUFFIX, stem, number);
	}
	return path;
}

static bool copy_segment(const catalog_segment *segment, FILE *to)
{
	source from;
	if (!source_open(&from, segment->path)) {
		message_error("cannot read '%s': %s", segment->path, strerror(errno));
		return false;
	}
	uint64_t left = segment->length;
	for (size_t got = 1; left && got; left -= got) {
		uint64_t offset = segment->file_offset + segment->length - left;
		cursor bytes = source_bytes(&from, offset, left < COPY_BLOCK ? left : COPY_BLOCK);
		got = cursor_left(&bytes);
		fwrite(bytes.at, 1, got, to);
	}
	source_close(&from);
	if (left) {
		message_error("cannot read all of '%s'", segment->path);
	}
	return !left;
}

/* `file` is open already, or zeroed. */
static bool save(const catalog *recorded, output *file, const char *path)
{
	if (!file->stream && !output_open(file, path)) {
		return false;
	}
	for (size_t i = 0; i < recorded->segments.count; i++) {
		if (!copy_segment(&recorded->segments.items[i], file->stream)) {
			output_discard(file);
			return false;
		}
	}
	return output_commit(file);
}

static void explain_no_recording(const char *name, size_t loaded, bool survivors)
{
	if (survivors) {
		message_error("nothing was recorded: '%s' ended and left its work in the background", name);
	} else if (loaded) {
		message_error("nothing was recorded: PHP ran no script, or was killed before its first write");
	} else {
		message_error("nothing was recorded: '%s' started no PHP, or only one that reads no ini files (php -n) or was "
					  "given another environment (env -i, sudo, a container)",
			name);
	}
}

typedef struct {
	char *const *argv;
	const char *path; /* or NULL, for a new file */
	char *stem;
	output file;
	workspace place;
	strays unreached;
} session;

/* Returns false if there is a recording, and it could not be saved. */
static bool collect(session *s, child_result result)
{
	size_t loaded, reasons = workspace_report_notes(&s->place, &loaded);
	catalog recorded = {.quiet = true};
	bool saved = true;
	bool scanned = catalog_scan(&recorded, &s->place.spool, 1);
	reasons += strays_report(&s->unreached, &recorded);
	if (scanned && recorded.segments.count) {
		char *path = s->path ? memory_strdup(s->path) : claim_new_name(s->stem);
		saved = save(&recorded, &s->file, path);
		if (saved) {
			summary_print(&recorded, path);
		} else if (!s->path) {
			unlink(path);
		}
		free(path);
		if (s->place.outer_spool) {
			path = memory_printf("%s/%s" SONDE_FILE_SUFFIX, s->place.outer_spool, base_name(s->place.path));
			save(&recorded, &(output){0}, path);
			free(path);
		}
	} else if (!reasons) {
		explain_no_recording(s->argv[0], loaded, result.survivors);
	}
	catalog_free(&recorded);
	return saved;
}

/* Finds out before the command runs that its recording could not be saved. */
static bool check_output(session *s)
{
	char *path = s->path ? memory_strdup(s->path) : memory_printf("%s" SONDE_FILE_SUFFIX, s->stem);
	bool writable = output_open(&s->file, path);
	free(path);
	if (writable && !s->file.path) {
		message_usage("the recording cannot go to standard output, which is the command's");
	}
	/* The command must not find a temporary file in its directory. A pipe stays open, since its reader would leave. */
	if (s->file.temporary) {
		output_discard(&s->file);
	}
	return writable;
}

static int record(session *s, int hz)
{
	if (!check_output(s)) {
		return STATUS_FAILURE;
	}
	child_hold_signals();
	if (!workspace_create(&s->place, hz)) {
		return STATUS_FAILURE;
	}
	s->unreached.workspace = s->place.path;
	child_result result = child_run(s->argv, &s->unreached);
	if (!result.started || collect(s, result)) {
		workspace_remove(&s->place, result.survivors);
	} else {
		message_note("the data is kept in %s, which any verb reads", s->place.spool);
	}
	return child_pass_on(result);
}

static int run(int argc, char **argv)
{
	static const struct option words[] = {
		{"output", required_argument, NULL, 'o'},
		{"hz", required_argument, NULL, 'z'},
		{0},
	};
	session s = {0};
	const char *rate = getenv("SONDE_HZ"), *rate_name = "SONDE_HZ";
	rate = rate && *rate && strcasecmp(rate, "auto") != 0 ? rate : NULL;
	for (int option; (option = options_next(argc, argv, "+o:", words)) != -1;) {
		if (option == 'o') {
			s.path = optarg;
		} else {
			rate = optarg;
			rate_name = "--hz";
		}
	}
	int hz = rate ? (int) options_integer(rate_name, rate, 1, SONDE_HZ_MAX) : DEFAULT_HZ;
	if (optind == argc) {
		message_usage("no command to profile; for example: sonde run -- php script.php");
	}
	s.argv = argv + optind;
	s.stem = default_stem(s.argv);
	int status = record(&s, hz);
	output_discard(&s.file);
	free(s.stem);
	return status;
}

const command command_run = {
	.name = "run",
	.summary = "Profile a command, and every PHP that it starts",
	.help = "Usage: sonde run [-o FILE] [--hz N] -- COMMAND...\n"
			"\n"
			"Profiles every PHP under COMMAND into one recording, with nothing installed into\n"
			"PHP's configuration. Passes on the command's streams, signals and exit status.\n"
			"\n"
			"  -o, --output FILE  The recording (default: a new file, named by command and time)\n"
			"      --hz N         Time samples a second, from 1 to 10000 (default: 1000)\n"
			"\n"
			"SONDE_EXTENSION names the sonde.so to use. Other SONDE_ variables set the\n"
			"extension's settings, as in SONDE_PROBES=time,alloc.\n",
	.run = run,
};
