#include "doctor/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/buffer.h"
#include "util/message.h"
#include "util/units.h"

#define TIME_LIMIT_SECONDS 20
#define SIZE_LIMIT (64 << 20)

static _Noreturn void become(const char *const *argv, const char *variable, int output)
{
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	if (variable) {
		putenv(memory_strdup(variable));
	}
	execvp(argv[0], (char *const *) argv);
	dprintf(STDERR_FILENO, "%s\n", strerror(errno));
	_exit(127);
}

/* False if a limit came before the end. */
static bool read_all(int from, buffer *to)
{
	int64_t deadline = units_monotonic() + TIME_LIMIT_SECONDS * NS_PER_SECOND;
	char bytes[1 << 16];

	for (int64_t left; (left = deadline - units_monotonic()) > 0 && to->length < SIZE_LIMIT;) {
		if (poll(&(struct pollfd){from, POLLIN, 0}, 1, (int) (left / NS_PER_MS) + 1) > 0) {
			ssize_t length = read(from, bytes, sizeof(bytes));
			if (length <= 0) {
				return true;
			}
			/* A relocated PHP, as from conda, prints its paths padded with NULs. */
			for (ssize_t i = 0; i < length; i++) {
				if (bytes[i]) {
					buffer_add_byte(to, bytes[i]);
				}
			}
		}
	}
	return false;
}

capture capture_run(const char *const *argv, const char *variable)
{
	int ends[2], status = 0;
	pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
	if (child < 0) {
		message_die("cannot run %s: %s", argv[0], strerror(errno));
	}
	if (child == 0) {
		become(argv, variable, ends[1]);
	}
	close(ends[1]);

	buffer output = {0};
	bool ended = read_all(ends[0], &output);
	close(ends[0]);
	if (!ended) {
		kill(child, SIGKILL);
	}
	waitpid(child, &status, 0);

	capture result = {.text = memory_strdup(buffer_text(&output))};
	buffer_free(&output);
	for (char *rest = result.text, *line; (line = strsep(&rest, "\n"));) {
		ARRAY_PUSH(result.lines, line);
	}
	if (!ended) {
		result.failure = memory_printf("it did not end within %d s and %d MiB", TIME_LIMIT_SECONDS, SIZE_LIMIT >> 20);
	} else if (WIFSIGNALED(status)) {
		result.failure = memory_printf("it was killed (%s)", strsignal(WTERMSIG(status)));
	} else if (WEXITSTATUS(status) != 0) {
		result.failure = memory_printf("%.300s (status %d)", result.text, WEXITSTATUS(status));
	}
	return result;
}

void capture_free(capture *of)
{
	free(of->text);
	free(of->failure);
	ARRAY_FREE(of->lines);
}
