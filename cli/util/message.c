#include "util/message.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/text.h"
#include "util/units.h"

static const char *current_verb;
static int64_t progress_due; /* 0 between jobs */
static bool progress_shown;

static void erase_progress(void)
{
	if (progress_shown) {
		fputs("\r\033[K", stderr);
		progress_shown = false;
	}
}

static void say(const char *prefix, const char *format, va_list arguments)
{
	char line[4096];
	vsnprintf(line, sizeof(line), format, arguments);
	erase_progress();
	fprintf(stderr, "sonde: %s", prefix);
	text_print(stderr, line);
	fputc('\n', stderr);
}

#define SAY(prefix) \
	va_list arguments; \
	va_start(arguments, format); \
	say(prefix, format, arguments); \
	va_end(arguments)

void message_error(const char *format, ...)
{
	SAY("");
}

void message_note(const char *format, ...)
{
	SAY("");
}

void message_warning(const char *format, ...)
{
	SAY("warning: ");
}

void message_die(const char *format, ...)
{
	SAY("");
	exit(STATUS_FAILURE);
}

void message_usage(const char *format, ...)
{
	SAY("");
	fprintf(stderr, "See 'sonde %s%s--help'.\n", current_verb ? current_verb : "", current_verb ? " " : "");
	exit(STATUS_USAGE);
}

void message_set_verb(const char *verb)
{
	current_verb = verb;
}

void message_progress(const char *what, double share)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	if (pthread_mutex_trylock(&lock) != 0) {
		return;
	}
	int64_t now = units_monotonic();
	if (!progress_due) {
		progress_due = isatty(STDERR_FILENO) ? now + 500 * NS_PER_MS : INT64_MAX;
	}
	if (now >= progress_due) {
		progress_due = now + 100 * NS_PER_MS;
		progress_shown = true;
		fprintf(stderr, "\r%s %3.0f%%\033[K", what, share * 100);
		fflush(stderr);
	}
	pthread_mutex_unlock(&lock);
}

void message_progress_end(void)
{
	erase_progress();
	fflush(stderr);
	progress_due = 0;
}
