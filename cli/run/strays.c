#include "run/strays.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "run/layout.h"
#include "util/files.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/text.h"

#define DEPTH_MAX 64

static const char *const explanations[STRAY_CAUSES] = {
	[STRAY_FILTERED] = "started without the variables that 'sonde run' sets, as by env -i; pass on PHP_INI_SCAN_DIR "
					   "and the SONDE_ variables, or put 'sonde run' right before that PHP",
	[STRAY_UNDER_ARTISAN] = "'artisan serve' filters the environment of its server; add --no-reload to record the "
							"requests",
	[STRAY_NO_INI] = "php -n reads no ini files, and so does not load Sonde",
	[STRAY_OTHER_USER] = "run as another user, as by sudo; put 'sonde run' right before that PHP",
};

/* Sets errno if it fails. */
static bool read_of(pid_t pid, const char *name, buffer *text)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%d/%s", (int) pid, name);
	return files_read(open(path, O_RDONLY | O_CLOEXEC), SIZE_MAX, text);
}

static bool holds(const buffer *text, const char *bytes, size_t length)
{
	return text->length && memmem(text->data, text->length, bytes, length);
}

/* "php", "php8.2", "php-fpm8.2" or "php-cgi", but not the script "phpize". */
static bool is_php_name(const char *name)
{
	return text_starts_with(name, "php") && (!isalpha((unsigned char) name[3]) || text_starts_with(name, "phpdbg")) &&
		!text_starts_with(name, "php-config");
}

/* A script that the kernel starts by its first line gives the process its own name, so the program is asked first. */
static bool is_php(pid_t pid)
{
	char path[64], program[PATH_MAX];
	snprintf(path, sizeof(path), "/proc/%d/exe", (int) pid);
	ssize_t length = readlink(path, program, sizeof(program) - 1);
	if (length > 0) {
		program[length] = '\0';
		return strrchr(program, '/') && is_php_name(strrchr(program, '/') + 1);
	}
	buffer name = {0};
	bool found = errno == EACCES && read_of(pid, "comm", &name) && name.length && is_php_name(name.data);
	buffer_free(&name);
	return found;
}

/* While the kernel loads a program, /proc shows its arguments before its variables. The size of its code comes last.
 * gVisor gives neither that nor the size of the data. */
static bool is_loaded(pid_t pid)
{
	buffer sizes = {0};
	enum {
		WHOLE,
		CODE = 3,
		DATA = 5,
		FIELDS
	};
	unsigned long pages[FIELDS] = {0};
	char *at = read_of(pid, "statm", &sizes) ? sizes.data : NULL;
	for (int field = 0; at && field < FIELDS; field++) {
		pages[field] = strtoul(at, &at, 10);
	}
	buffer_free(&sizes);
	return pages[CODE] || (pages[WHOLE] && !pages[DATA]);
}

/* Among PHP's own options, which end at the script. */
static bool has_no_ini_option(const buffer *words)
{
	bool is_value = true;
	for (const char *word = words->data; word < words->data + words->length; word += strlen(word) + 1) {
		if (!is_value && (strcmp(word, "-n") == 0 || strcmp(word, "--no-php-ini") == 0)) {
			return true;
		}
		if (!is_value && (*word != '-' || strcmp(word, "--") == 0)) {
			break;
		}
		is_value = !is_value && word[1] && strchr("bcdfrtzS", word[1]) && !word[2];
	}
	return false;
}

static bool is_known(const strays *list, pid_t pid)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->found[i].pid == pid) {
			return true;
		}
	}
	return false;
}

static stray_cause find_cause(const strays *list, pid_t pid)
{
	char *loader = memory_printf("%s/" RUN_LOADER_FILE, list->workspace);
	buffer text = {0};
	stray_cause cause = STRAY_CAUSES;

	/* A PHP that sets its title overwrites the variables that /proc shows, but has the loader mapped. */
	if (!read_of(pid, "environ", &text)) {
		cause = errno == EACCES ? STRAY_OTHER_USER : cause;
	} else if (!holds(&text, list->workspace, strlen(list->workspace) + 1) && read_of(pid, "maps", &text) &&
		!holds(&text, loader, strlen(loader))) {
		cause = STRAY_FILTERED;
	}
	free(loader);
	buffer_free(&text);
	return cause;
}

/* Returns whether the process is `artisan serve`. */
static bool examine(strays *list, pid_t pid, bool under_artisan)
{
	static const char artisan[] = "artisan\0serve";
	stray_cause cause = find_cause(list, pid);
	buffer words = {0};

	/* The process may have started another program since it was found to be PHP. */
	if (cause != STRAY_CAUSES) {
		cause = (cause == STRAY_OTHER_USER || is_loaded(pid)) && is_php(pid) ? find_cause(list, pid) : STRAY_CAUSES;
	}
	cause = cause == STRAY_FILTERED && under_artisan ? STRAY_UNDER_ARTISAN : cause;
	/* Read last, since a process that is ending has neither words nor variables. */
	read_of(pid, "cmdline", &words);
	cause = words.length && has_no_ini_option(&words) && is_php(pid) ? STRAY_NO_INI : cause;
	if (words.length && cause != STRAY_CAUSES && list->count < COUNT_OF(list->found)) {
		list->found[list->count++] = (struct stray){pid, cause};
	}
	bool is_artisan = holds(&words, artisan, sizeof(artisan));
	buffer_free(&words);
	return is_artisan;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it */
static void look_under(strays *list, pid_t parent, bool under_artisan, int depth)
{
	char pattern[64];
	glob_t threads;
	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", (int) parent);
	if (depth == DEPTH_MAX || glob(pattern, GLOB_NOSORT, NULL, &threads) != 0) {
		return;
	}
	buffer children = {0};
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		files_read(open(threads.gl_pathv[i], O_RDONLY | O_CLOEXEC), SIZE_MAX, &children);
	}
	globfree(&threads);

	char *at = children.data;
	for (pid_t pid; at && (pid = (pid_t) strtol(at, &at, 10)) > 0;) {
		bool is_artisan = is_php(pid) && !is_known(list, pid) && examine(list, pid, under_artisan);
		look_under(list, pid, under_artisan || is_artisan, depth + 1);
	}
	buffer_free(&children);
}

struct timespec strays_look(strays *list)
{
	clock_t before = clock();
	look_under(list, getpid(), false, 0);
	/* Among many processes, looking still takes only a hundredth of a CPU. */
	int64_t gap = (int64_t) (clock() - before) * 100 * (1000000000 / CLOCKS_PER_SEC);
	gap = gap > STRAYS_GAP ? gap : STRAYS_GAP;
	return (struct timespec){gap / 1000000000, gap % 1000000000};
}

/* As under sudo -E, or under a `sonde run` of its own. */
static bool is_recorded(const catalog *recorded, pid_t pid)
{
	for (size_t i = 0; i < recorded->segments.count; i++) {
		if (recorded->segments.items[i].pid == (uint64_t) pid) {
			return true;
		}
	}
	return false;
}

size_t strays_report(const strays *list, const catalog *recorded)
{
	size_t reasons = 0;
	for (stray_cause cause = 0; cause < STRAY_CAUSES; cause++) {
		size_t count = 0;
		for (size_t i = 0; i < list->count; i++) {
			count += list->found[i].cause == cause && !is_recorded(recorded, list->found[i].pid);
		}
		if (count) {
			message_note("%zu PHP %s not profiled: %s", count, count == 1 ? "process was" : "processes were",
				explanations[cause]);
			reasons++;
		}
	}
	return reasons;
}
