#include "serve/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SELF "/proc/self/exe"
#define STATUS_CANNOT_RUN 126
#define DESCRIPTORS_MAX 65536

static void close_all_from(int first)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, first, ~0U, 0) == 0) {
		return;
	}
#endif
	for (long each = MIN(sysconf(_SC_OPEN_MAX), DESCRIPTORS_MAX); each >= first; each--) {
		close((int) each);
	}
}

/* Between fork and exec: nothing here may allocate or lock. */
static _Noreturn void become(const char *path, char *const *argv, pid_t parent, int output, int errors)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setpgid(0, 0);
	if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0 && dup2(errors, STDERR_FILENO) >= 0 &&
		dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0) {
		close_all_from(STDERR_FILENO + 1);
		sigset_t none;
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		execv(path, argv);
	}
	_exit(STATUS_CANNOT_RUN);
}

pid_t spawn_self(const word_list *words, int output, int errors)
{
	char **argv = memory_alloc(words->count + 2, sizeof(*argv));
	argv[0] = "sonde";
	memory_move((void *) argv, 1, (void *) words->items, words->count, sizeof(*argv));
	/* The path gives the child its name in `top`. After an upgrade there is none, and the link still leads to the
	 * version that the server is. */
	char *path = realpath(SELF, NULL);
	pid_t parent = getpid(), child = fork();
	if (child == 0) {
		become(path ? path : SELF, argv, parent, output, errors);
	}
	free(path);
	free((void *) argv);
	return child;
}

void spawn_kill(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

void spawn_free_words(word_list *words)
{
	ARRAY_EACH (word, *words) {
		free(*word);
	}
	ARRAY_FREE(*words);
}
