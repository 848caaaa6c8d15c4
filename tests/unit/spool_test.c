/* The writer's steps in the spool, with something else happening between any two of them. */
#include "recording/arena.h"
#include "recording/log.h"
#include "recording/spool.h"
#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define USER 60001

static char directory[64];
static sonde_spool writer;

/* The user changes before step `at`, and changes back before step `back_at`. */
static struct {
	int step, at, back_at;
	uid_t from, to;
} change;

static void step(void)
{
	change.step++;
	if (change.at && (change.step == change.at || change.step == change.back_at)) {
		assert_int_equal(seteuid(change.step == change.at ? change.to : change.from), 0);
	}
}

/* The code under test binds to these. The names of their parameters are the C library's own affair. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int openat(int at, const char *name, int flags, ...)
{
	va_list arguments;
	va_start(arguments, flags);
	mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	step();
	return (int) syscall(SYS_openat, at, name, flags, mode);
}

int mkdirat(int at, const char *name, mode_t mode)
{
	step();
	return (int) syscall(SYS_mkdirat, at, name, mode);
}

int renameat(int from_at, const char *from, int to_at, const char *to)
{
	step();
	return (int) syscall(SYS_renameat2, from_at, from, to_at, to, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static sonde_spool new_writer(void)
{
	return (sonde_spool){.options = {.path = directory, .max_size = 1 << 20}, .directory = -1, .file = -1};
}

static void make_spool(void)
{
	snprintf(directory, sizeof(directory), "/tmp/sonde-unit-XXXXXX");
	assert_non_null(mkdtemp(directory));
	assert_int_equal(chmod(directory, 03773), 0);
	writer = new_writer();
}

static bool append_byte(sonde_spool *spool)
{
	static pid_t serial;
	uint8_t byte = 0;
	return sonde_spool_append(spool, &(sonde_segment_header){.pid = ++serial}, &(sonde_buffer){&byte, 1, 1, false});
}

/* Returns whether the segment went on. */
static bool flush(sonde_spool *spool)
{
	bool went_on = sonde_spool_open(spool);
	if (!went_on) {
		sonde_spool_leave_file(spool);
	}
	assert_true(append_byte(spool));
	sonde_spool_close(spool);
	return went_on;
}

static off_t recorded;

static int check_and_remove(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	const char *name = path + strlen(directory) + 1;

	if (place->level > 0 && *name != '.') {
		assert_int_equal(status->st_uid, strtol(name, NULL, 10));
	}
	recorded += strstr(path, SONDE_FILE_SUFFIX) ? status->st_size : 0;
	return remove(path);
}

/* Returns the bytes that were recorded, and checks that all in a user's directory is that user's. */
static off_t remove_spool(void)
{
	recorded = 0;
	assert_int_equal(nftw(directory, check_and_remove, 4, FTW_DEPTH | FTW_PHYS), 0);
	return recorded;
}

static void change_at_each_step(uid_t from, uid_t to, int steps_until_back)
{
	for (int at = 1, steps = 1; at <= steps; at++) {
		make_spool();
		assert_int_equal(seteuid(from), 0);
		change = (__typeof__(change)){0, at, steps_until_back ? at + steps_until_back : 0, from, to};
		flush(&writer);
		flush(&writer);
		steps = change.step;
		change.at = 0;
		assert_int_equal(seteuid(0), 0);
		flush(&writer);
		assert_int_equal(seteuid(USER), 0);
		flush(&writer);
		assert_int_equal(seteuid(0), 0);
		assert_null(sonde_log_next(&(uint32_t){0}));
		assert_int_equal(remove_spool(), 4);
	}
}

static void the_user_may_change_at_any_step(void **state)
{
	if (geteuid() != 0 || seteuid(USER) != 0 || seteuid(0) != 0) {
		skip();
	}
	for (int steps_until_back = 0; steps_until_back < 4; steps_until_back++) {
		change_at_each_step(0, USER, steps_until_back);
		change_at_each_step(USER, 0, steps_until_back);
	}
}

/* Enough to have the oldest packed. */
static void flood(void)
{
	for (int i = 0; i < 300; i++) {
		sonde_spool other = new_writer();
		flush(&other);
	}
}

static void a_file_is_packed_between_its_flushes_and_never_during_one(void **state)
{
	make_spool();
	sonde_spool idle = new_writer();
	flush(&idle);
	flush(&writer);
	assert_true(sonde_spool_open(&writer));
	flood();
	assert_true(append_byte(&writer));
	sonde_spool_close(&writer);
	assert_false(flush(&idle));
	assert_int_equal(remove_spool(), 304);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_packed_between_its_flushes_and_never_during_one),
		cmocka_unit_test(the_user_may_change_at_any_step),
	};
	sonde_arena_open();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
