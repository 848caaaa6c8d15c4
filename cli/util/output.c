#include "util/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/memory.h"
#include "util/message.h"

#define PRIVATE_MODE 0640

static char *volatile unfinished;

static void remove_unfinished(void)
{
	if (unfinished) {
		unlink(unfinished);
	}
}

static void remove_and_die(int number)
{
	remove_unfinished();
	raise(number);
}

static void watch_for_the_end(void)
{
	static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
	static bool watching;
	if (watching) {
		return;
	}
	watching = true;
	atexit(remove_unfinished);
	for (size_t i = 0; i < COUNT_OF(fatal); i++) {
		struct sigaction action;
		if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
			sigaction(fatal[i], &(struct sigaction){.sa_handler = remove_and_die, .sa_flags = SA_RESETHAND}, NULL);
		}
	}
}

static int open_temporary(output *file, mode_t mode)
{
	const char *slash = strrchr(file->path, '/');
	file->temporary = memory_printf("%.*s.sonde-XXXXXX", slash ? (int) (slash + 1 - file->path) : 0, file->path);
	watch_for_the_end();
	int descriptor = mkostemp(file->temporary, O_CLOEXEC);
	if (descriptor >= 0) {
		unfinished = file->temporary;
		mode_t mask = umask(0);
		umask(mask);
		fchmod(descriptor, mode & ~mask);
	}
	return descriptor;
}

static bool is_standard_output(const struct stat *status)
{
	struct stat standard;
	return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == status->st_dev &&
		standard.st_ino == status->st_ino;
}

bool output_open(output *file, const char *path)
{
	struct stat status;
	bool exists = path && stat(path, &status) == 0;
	if (!path || strcmp(path, "-") == 0 || (exists && is_standard_output(&status))) {
		*file = (output){.stream = stdout};
		return true;
	}

	/* A symbolic link stays one. */
	char *target = exists && S_ISREG(status.st_mode) ? realpath(path, NULL) : NULL;
	*file = (output){.path = target ? target : memory_strdup(path)};
	int descriptor = -1;
	if (exists && !S_ISREG(status.st_mode)) {
		descriptor = open(path, O_WRONLY | O_CLOEXEC);
	} else if (exists ? access(path, W_OK) == 0 : errno == ENOENT && *path) {
		descriptor = open_temporary(file, exists ? status.st_mode & PRIVATE_MODE : PRIVATE_MODE);
	}
	file->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
	if (!file->stream) {
		message_error("cannot write '%s': %s", path, strerror(errno));
		output_discard(file);
		return false;
	}
	return true;
}

bool output_commit(output *file)
{
	bool written = fflush(file->stream) == 0 && !ferror(file->stream);
	if (written && file->path) {
		written = fclose(file->stream) == 0;
		file->stream = NULL;
	}
	if (written && file->temporary) {
		written = rename(file->temporary, file->path) == 0;
	}
	if (written) {
		unfinished = NULL;
	} else if (file->path) {
		message_error("cannot write '%s': %s", file->path, strerror(errno));
	} else {
		message_error("cannot write to standard output: %s", strerror(errno));
	}
	output_discard(file);
	return written;
}

void output_discard(output *file)
{
	if (file->stream && file->path) {
		fclose(file->stream);
	}
	remove_unfinished();
	unfinished = NULL;
	free(file->temporary);
	free(file->path);
	*file = (output){0};
}
