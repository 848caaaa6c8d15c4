#include "usage.h"
#include "probes/thread.h"
#include "recorder.h"
#include "recording/copy.h"

#include <sys/resource.h>

typedef struct {
	int64_t user, system;
} cpu_times;

/* What this thread was last told, in microseconds, since neither part may ever go back. */
static SONDE_THREAD_LOCAL struct {
	pid_t tid;
	cpu_times times;
} told;

static int64_t microseconds(struct timeval time)
{
	return time.tv_sec * (SONDE_SECOND / SONDE_US) + time.tv_usec;
}

/* The total is exact. It is split into user and system time as this thread's own is. */
static cpu_times program_times(void)
{
	int64_t ours = sonde_recorder_own_cpu();
	int64_t total = (sonde_clock(CLOCK_PROCESS_CPUTIME_ID) - ours) / SONDE_US;
	cpu_times *times = &told.times;
	struct rusage own;

	if (told.tid != sonde_current->feed.tid) {
		told.tid = sonde_current->feed.tid;
		*times = (cpu_times){0};
	}
	if (total > times->user + times->system && getrusage(RUSAGE_THREAD, &own) == 0) {
		int64_t system = microseconds(own.ru_stime), both = SONDE_MAX(system + microseconds(own.ru_utime), 1);
		system = (int64_t) ((double) total * (double) system / (double) both);
		times->system = SONDE_MIN(SONDE_MAX(system, times->system), total - times->user);
		times->user = total - times->system;
	}
	return *times;
}

static void correct(zval *result, const char *key, int64_t value)
{
	zval *field = zend_hash_str_find(Z_ARRVAL_P(result), key, strlen(key));

	if (field && Z_TYPE_P(field) == IS_LONG) {
		Z_LVAL_P(field) = value;
	}
}

static void correct_times(zval *result, cpu_times times)
{
	const int64_t second = SONDE_SECOND / SONDE_US;

	correct(result, "ru_utime.tv_sec", times.user / second);
	correct(result, "ru_utime.tv_usec", times.user % second);
	correct(result, "ru_stime.tv_sec", times.system / second);
	correct(result, "ru_stime.tv_usec", times.system % second);
}

static void correct_children(zval *result)
{
	struct rusage children = sonde_copies_left_out();

	correct_times(result, (cpu_times){microseconds(children.ru_utime), microseconds(children.ru_stime)});
	correct(result, "ru_maxrss", children.ru_maxrss);
	correct(result, "ru_minflt", children.ru_minflt);
	correct(result, "ru_majflt", children.ru_majflt);
	correct(result, "ru_inblock", children.ru_inblock);
	correct(result, "ru_oublock", children.ru_oublock);
	correct(result, "ru_nvcsw", children.ru_nvcsw);
	correct(result, "ru_nivcsw", children.ru_nivcsw);
}

void sonde_usage_call_getrusage(zif_handler builtin, INTERNAL_FUNCTION_PARAMETERS)
{
	builtin(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (!sonde_current || Z_TYPE_P(return_value) != IS_ARRAY) {
		return;
	}
	if (ZEND_NUM_ARGS() > 0 && zval_get_long(ZEND_CALL_ARG(execute_data, 1)) == 1) {
		correct_children(return_value);
	} else {
		correct_times(return_value, program_times());
	}
}

void sonde_usage_call_times(zif_handler builtin, INTERNAL_FUNCTION_PARAMETERS)
{
	builtin(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (sonde_current && Z_TYPE_P(return_value) == IS_ARRAY) {
		int64_t tick = SONDE_SECOND / SONDE_US / sysconf(_SC_CLK_TCK);
		cpu_times times = program_times();
		correct(return_value, "utime", times.user / tick);
		correct(return_value, "stime", times.system / tick);
		struct rusage children = sonde_copies_left_out();
		correct(return_value, "cutime", microseconds(children.ru_utime) / tick);
		correct(return_value, "cstime", microseconds(children.ru_stime) / tick);
	}
}
