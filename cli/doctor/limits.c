/* The kernel's limits that count Sonde's threads and memory with the program's own. */
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "doctor/checks.h"
#include "util/files.h"
#include "util/units.h"

#define TASKS_PER_PROCESS 3
/* Where nothing says how many processes there will be. */
#define USUAL_PROCESSES 100
#define ADDRESS_SPACE_TAKEN (6 << 20)
#define TIGHT_ADDRESS_SPACE (1 << 30)

static bool is_near(long long amount, long long limit)
{
	return amount > limit - limit / 5;
}

/* `workers` is 0 if unknown. */
static void check_tasks(const char *name, long long limit, long long used, long long workers)
{
	long long wanted = TASKS_PER_PROCESS * (workers ? workers : USUAL_PROCESSES);

	if (!is_near(wanted, limit) && !is_near(used, limit)) {
		return;
	}
	remark(workers && wanted > limit ? REMARK_PROBLEM : REMARK_NOTE,
		"%s is %lld, and counts threads: it allows %lld processes that record, and then a fork fails", name, limit,
		limit / TASKS_PER_PROCESS);
	if (workers) {
		remark_remedy(
			"raise it well above %lld, which is %d for each of %lld workers", wanted, TASKS_PER_PROCESS, workers);
	} else {
		remark_remedy("raise it to %d times what the programs need without Sonde", TASKS_PER_PROCESS);
	}
}

static long long tasks_of_user(uid_t user)
{
	glob_t lists = {0};
	struct stat list;
	long long count = 0;

	glob("/proc/[0-9]*/task", GLOB_NOSORT, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		count += stat(lists.gl_pathv[i], &list) == 0 && list.st_uid == user ? (long long) list.st_nlink - 2 : 0;
	}
	globfree(&lists);
	return count;
}

/* Empty if it cannot be read. */
static buffer read_in(const char *directory, const char *name)
{
	char *path = memory_printf("%s/%s", directory, name);
	buffer text = {0};

	files_read(open(path, O_RDONLY | O_CLOEXEC), 1 << 16, &text);
	buffer_printf(&text, "\n");
	free(path);
	return text;
}

/* 0 for "max". */
static long long number_in(const char *directory, const char *name)
{
	buffer text = read_in(directory, name);
	long long number = strtoll(text.data, NULL, 10);

	buffer_free(&text);
	return number;
}

/* A limit holds for all below it. Under version 1 of control groups, pids has a tree of its own. */
static void check_control_groups(const char *process, long long workers)
{
	buffer groups = read_in(process, "cgroup");
	const char *own_tree = strstr(groups.data, ":pids:"), *line = own_tree ? own_tree : strstr(groups.data, "0::");
	const char *root = own_tree ? "/sys/fs/cgroup/pids" : "/sys/fs/cgroup", *path = line ? strchr(line, '/') : NULL;
	char *group = memory_printf("%s%.*s", root, path ? (int) strcspn(path, "\n") : 0, path ? path : "");

	for (; strlen(group) >= strlen(root); *strrchr(group, '/') = '\0') {
		long long limit = group[strlen(group) - 1] == '/' ? 0 : number_in(group, "pids.max");
		if (limit > 0) {
			char *name = memory_printf("pids.max of %s (TasksMax, --pids-limit)", group);
			check_tasks(name, limit, number_in(group, "pids.current"), workers);
			free(name);
		}
	}
	free(group);
	buffer_free(&groups);
}

/* 0 for none. */
static long long limit_of(pid_t pid, int resource)
{
	struct rlimit limit;
	return prlimit(pid, resource, NULL, &limit) == 0 && limit.rlim_cur <= INT64_MAX ? (long long) limit.rlim_cur : 0;
}

void check_limits(pid_t pid, long long workers, long long workers_of_one_user)
{
	char *process = memory_printf("/proc/%d", (int) pid);
	long long tasks = limit_of(pid, RLIMIT_NPROC), space = limit_of(pid, RLIMIT_AS), cpu = limit_of(pid, RLIMIT_CPU);
	struct stat owner;

	if (tasks && stat(process, &owner) == 0) {
		check_tasks("the limit on a user's processes (ulimit -u, LimitNPROC)", tasks,
			owner.st_uid ? tasks_of_user(owner.st_uid) : 0, workers_of_one_user);
	}
	check_control_groups(process, workers);
	if (space && space <= TIGHT_ADDRESS_SPACE) {
		remark(REMARK_NOTE, "the address space is limited to %s (ulimit -v, LimitAS), and Sonde takes about %s of it",
			units_bytes(space).text, units_bytes(ADDRESS_SPACE_TAKEN).text);
		remark_remedy("raise it by that much, if a program comes near it");
	}
	if (cpu) {
		remark(REMARK_NOTE,
			"CPU time is limited to %lld s (ulimit -t, LimitCPU), and Sonde's threads use it while a request waits",
			cpu);
		remark_remedy("allow for 1%% of the time in requests, or use max_execution_time, which they leave alone");
	}
	free(process);
}
