/* Usage: refuse CALL[,CALL...] COMMAND...
 * Runs a command for which these system calls fail, as in a container with a seccomp profile. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
	const char *name;
	unsigned number;
} calls[] = {
	{"timer_create", SYS_timer_create},
	{"process_vm_readv", SYS_process_vm_readv},
	{"close_range", SYS_close_range},
	{"sigaltstack", SYS_sigaltstack},
	{"clone", SYS_clone},
	{"clone", SYS_clone3},
};

static int refuse(unsigned number)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
		/* Only timers on a thread's CPU clock, whose id is negative: PHP with ZTS cannot start without its own. */
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, number == SYS_timer_create ? 1U << 31 : 0, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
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
			if (refuse(calls[i].number)) {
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
