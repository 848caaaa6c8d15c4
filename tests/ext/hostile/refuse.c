/* Usage: refuse CALL[,CALL...] COMMAND...
 * Runs a command for which these system calls fail, as in a container with a seccomp profile. `fork` is a clone that
 * makes no thread. `hardened` is the calls of Sonde's for which systemd's usual filters kill. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
	const char *name;
	unsigned number;
	unsigned spared_flags; /* in the first argument */
	bool kills;
} call;

static const call calls[] = {
	{"timer_create", .number = SYS_timer_create},
	{"process_vm_readv", .number = SYS_process_vm_readv},
	{"close_range", .number = SYS_close_range},
	{"sigaltstack", .number = SYS_sigaltstack},
	{"clone", .number = SYS_clone},
	{"clone", .number = SYS_clone3},
	{"fork", .number = SYS_clone, .spared_flags = CLONE_THREAD},
	{"hardened", .number = SYS_mincore, .kills = true},
	{"hardened", .number = SYS_setpriority, .kills = true},
};

static int refuse(const call *it)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, it->number, 0, 4),
		/* Only timers on a thread's CPU clock, whose id is negative: PHP with ZTS cannot start without its own. */
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, it->spared_flags, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, it->number == SYS_timer_create ? 1U << 31 : 0, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, it->kills ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {sizeof(steps) / sizeof(steps[0]), steps};

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int count, char **arguments)
{
	int refused = 0;

	for (size_t i = 0; count > 2 && i < sizeof(calls) / sizeof(calls[0]); i++) {
		if (strstr(arguments[1], calls[i].name)) {
			if (refuse(&calls[i])) {
				perror("refuse");
				return 1;
			}
			refused++;
		}
	}
	if (!refused) {
		fputs("Usage: refuse CALL[,CALL...] COMMAND...\n", stderr);
		return 2;
	}
	execvp(arguments[2], arguments + 2);
	perror(arguments[2]);
	return 127;
}
