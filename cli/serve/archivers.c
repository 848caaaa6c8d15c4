#include "serve/archivers.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "serve/spawn.h"
#include "util/message.h"

#define PAUSE_MIN NS_PER_SECOND
#define PAUSE_MAX (64 * NS_PER_SECOND)
/* After this it is killed, which loses nothing. */
#define GRACE NS_PER_SECOND
#define NEVER INT64_MAX

typedef struct archiver {
	const char *directory;
	pid_t pid; /* or 0 */
	int64_t due, pause; /* the former is monotonic, and is its start while it runs */
} archiver;

archivers archivers_new(const serve_config *config)
{
	archivers all = {0};
	for (size_t i = 0; config->archives && i < config->input_count; i++) {
		ARRAY_PUSH(all, (archiver){.directory = config->inputs[i]});
	}
	return all;
}

static void postpone(archiver *each, const char *why)
{
	int64_t now = units_monotonic();
	each->pause = now - each->due > PAUSE_MAX ? PAUSE_MIN : MIN(MAX(2 * each->pause, PAUSE_MIN), PAUSE_MAX);
	each->due = now + each->pause;
	each->pid = 0;
	message_warning("the archiver of '%s' has ended (%s); it starts again in %s", each->directory, why,
		units_duration(each->pause).text);
}

static void start(archiver *each)
{
	struct stat status;
	bool found = stat(each->directory, &status) == 0;
	if (!found || !S_ISDIR(status.st_mode)) {
		each->due = found ? NEVER : units_monotonic() + PAUSE_MIN;
		return;
	}
	char *words[] = {"archive", "--", (char *) each->directory};
	each->due = units_monotonic();
	each->pid = spawn_self(&(word_list){words, COUNT_OF(words), 0}, STDERR_FILENO, STDERR_FILENO);
	if (each->pid < 0) {
		postpone(each, strerror(errno));
	}
}

static void collect(archiver *each)
{
	int status;
	if (waitpid(each->pid, &status, WNOHANG) != each->pid) {
		return;
	}
	if (WIFEXITED(status) && WEXITSTATUS(status) != STATUS_OK) {
		/* It has said why, and would only say so again. */
		message_note("serving '%s' without archiving it; --no-archive does not try", each->directory);
		*each = (archiver){each->directory, .due = NEVER};
	} else {
		postpone(each, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it was asked to");
	}
}

void archivers_tend(archivers *all)
{
	ARRAY_EACH (each, *all) {
		if (each->pid) {
			collect(each);
		} else if (units_monotonic() >= each->due) {
			start(each);
		}
	}
}

void archivers_free(archivers *all)
{
	ARRAY_EACH (each, *all) {
		if (each->pid) {
			kill(each->pid, SIGTERM);
		}
	}
	int64_t deadline = units_monotonic() + GRACE;
	ARRAY_EACH (each, *all) {
		while (each->pid && waitpid(each->pid, NULL, WNOHANG) == 0) {
			if (units_monotonic() > deadline) {
				kill(each->pid, SIGKILL);
			}
			usleep(5000);
		}
	}
	ARRAY_FREE(*all);
}
