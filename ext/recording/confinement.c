#include "confinement.h"
#include "background.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FAULTS_MAX 16
#define NICENESS 5
#define SIGNAL_STACK_SIZE (64 << 10)

#ifdef __SANITIZE_ADDRESS__
#define IS_SEALED false /* ASan must be able to write its reports */
#else
#define IS_SEALED true
#endif

/* The kernel's numbers for a seccomp filter, since musl systems often lack its headers. */
enum {
	FILTER_MODE = 2,
	LOAD_CALL_NUMBER = 0x20,
	JUMP_IF_EQUAL = 0x15,
	RETURN = 0x06,
	ALLOW = 0x7fff0000,
	TRAP = 0x00030000,
	FAIL_WITH = 0x00050000,
};

typedef struct {
	uint16_t code;
	uint8_t if_true, if_false;
	uint32_t operand;
} instruction;

static struct {
	sonde_retention *result;
	sigjmp_buf *recovery;
	int faults;
	pid_t parent;
	bool was_filtered;
} confined;

void sonde_confinement_leave(sonde_copy_outcome outcome)
{
	confined.result->outcome = outcome;
	for (;;) {
		syscall(SYS_exit_group, 0);
	}
}

/* Without a handler, the kernel would log a crash of PHP. */
static void on_fault(int number, siginfo_t *info, void *context)
{
	if (confined.recovery && number != SIGSYS && info->si_code > 0 && ++confined.faults <= FAULTS_MAX) {
		siglongjmp(*confined.recovery, 1);
	}
	sonde_confinement_leave(SONDE_COPY_CRASHED);
}

bool sonde_confined_try(void (*step)(void *argument), void *argument)
{
	sigjmp_buf recovery, *outer = confined.recovery;

	if (sigsetjmp(recovery, false)) {
		confined.recovery = outer;
		return false;
	}
	confined.recovery = &recovery;
	step(argument);
	confined.recovery = outer;
	return true;
}

/* The kernel sends its notice of the parent's death also when only the thread that made the copy ends. SIGCONT serves
 * for it, since that wakes a stopped process, and may be sent by one that has changed its user. */
static void leave_if_orphaned(int number)
{
	if (getppid() != confined.parent) {
		sonde_confinement_leave(SONDE_COPY_ABANDONED);
	}
}

/* The alarm ends it even where the writer is stuck, or has lost the right to kill it. */
static void set_signals(int64_t time_limit)
{
	static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
	struct sigaction caught = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
	sigset_t wanted;

	sigaltstack(&(stack_t){.ss_sp = sonde_confined_memory(SIGNAL_STACK_SIZE), .ss_size = SIGNAL_STACK_SIZE}, NULL);
	sigemptyset(&wanted);
	for (size_t i = 0; i < SONDE_COUNT(faults); i++) {
		sigaction(faults[i], &caught, NULL);
		sigaddset(&wanted, faults[i]);
	}
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	sigaddset(&wanted, SIGALRM);
	sigaction(SIGCONT, &(struct sigaction){.sa_handler = leave_if_orphaned, .sa_flags = SA_RESTART}, NULL);
	sigaddset(&wanted, SIGCONT);
	sigprocmask(SIG_UNBLOCK, &wanted, NULL);
	alarm(time_limit / SONDE_SECOND + 1);
}

void sonde_confinement_enter(sonde_retention *result, pid_t parent, int64_t time_limit)
{
	confined.result = result;
	confined.parent = parent;
	sonde_descriptors_leave();
	/* The kernel refuses this to a process that has changed its user, and lifting that would open it to ptrace. */
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	if (fd >= 0) {
		(void) !write(fd, "1000", 4);
		close(fd);
	}
	prctl(PR_SET_DUMPABLE, 0);
	set_signals(time_limit);
	prctl(PR_SET_PDEATHSIG, SIGCONT);
	leave_if_orphaned(0);
	prctl(PR_SET_NAME, "sonde-copy");
	confined.was_filtered = prctl(PR_GET_SECCOMP) != 0;
	if (!sonde_confinement_is_strict()) {
		setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
	}
}

bool sonde_confinement_is_strict(void)
{
	return confined.was_filtered;
}

/* A line of the kernel's list starts as in "7f00-7f80 rw-s". */
static void protect_if_shared(const char *line)
{
	char *rest;
	uintptr_t start = strtoull(line, &rest, 16), end = *rest ? strtoull(rest + 1, &rest, 16) : 0;

	if (strlen(rest) > 4 && rest[2] == 'w' && rest[4] == 's' && start != (uintptr_t) confined.result) {
		mprotect((void *) start, end - start, PROT_READ); /* NOLINT(performance-no-int-to-ptr) */
	}
}

/* A stray write to opcache's memory, or APCu's, would reach every worker of the server. */
static void protect_shared_memory(void)
{
	char text[4096], line[48];
	size_t length = 0;
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		return;
	}
	for (ssize_t count; (count = read(fd, text, sizeof(text))) > 0;) {
		for (const char *at = text; at < text + count; at++) {
			if (*at == '\n') {
				line[length] = 0;
				length = 0;
				protect_if_shared(line);
			} else if (length < sizeof(line) - 1) {
				line[length++] = *at;
			}
		}
	}
	close(fd);
}

/* Other extensions' handlers run here, and musl's abort() would signal the thread that this one was copied from.
 * Its tkill ends the copy instead: if that only failed, it would fault with a lock held, and the next would hang. */
void sonde_confinement_seal(void)
{
	static const uint32_t allowed[] = {SYS_mmap, SYS_munmap, SYS_mremap, SYS_madvise, SYS_mincore, SYS_brk, SYS_futex,
		SYS_clock_gettime, SYS_getppid, SYS_rt_sigreturn, SYS_exit_group};
	const size_t count = SONDE_COUNT(allowed);
	instruction filter[SONDE_COUNT(allowed) + 5] = {{.code = LOAD_CALL_NUMBER}};
	struct {
		uint16_t length;
		const instruction *instructions;
	} program = {SONDE_COUNT(filter), filter};

	for (size_t i = 0; i < count; i++) {
		filter[1 + i] = (instruction){JUMP_IF_EQUAL, .if_true = count + 2 - i, .operand = allowed[i]};
	}
	filter[1 + count] = (instruction){JUMP_IF_EQUAL, .if_false = 1, .operand = SYS_tkill};
	filter[2 + count] = (instruction){RETURN, .operand = TRAP};
	filter[3 + count] = (instruction){RETURN, .operand = FAIL_WITH | EPERM};
	filter[4 + count] = (instruction){RETURN, .operand = ALLOW};
	protect_shared_memory();
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (IS_SEALED) {
		prctl(PR_SET_SECCOMP, FILTER_MODE, &program);
	}
}

void *sonde_confined_memory(size_t size)
{
	void *memory = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED) {
		sonde_confinement_leave(SONDE_COPY_NO_MEMORY);
	}
	return memory;
}
