/* The writer's steps in the spool, with something else happening between any two of them. */
#include "recording/arena.h"
#include "recording/evict.h"
#include "recording/log.h"
#include "recording/sweep.h"
#include "unit.h"

#include <errno.h>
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

static bool disk_is_full;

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
	if (disk_is_full && (flags & O_EXCL)) {
		errno = ENOSPC;
		return -1;
	}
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
	sonde_buffer chunk = {&byte, 1, 1, false};

	sonde_sweep_make_room(spool, &chunk);
	return sonde_spool_append(spool, &(sonde_segment_header){.pid = ++serial}, &chunk);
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

static void need_root(void)
{
	if (geteuid() != 0 || seteuid(USER) != 0 || seteuid(0) != 0) {
		skip();
	}
}

static void the_user_may_change_at_any_step(void **state)
{
	need_root();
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

static void a_lasting_refusal_is_tried_at_length_only_once(void **state)
{
	need_root();
	make_spool();
	assert_int_equal(chmod(directory, 0700), 0);
	assert_int_equal(seteuid(USER), 0);
	for (int i = 0; i < 2; i++) {
		change.step = 0;
		assert_false(sonde_spool_open(&writer) || append_byte(&writer));
		sonde_spool_close(&writer);
	}
	assert_int_equal(seteuid(0), 0);
	assert_in_range(change.step, 1, 20);
	remove_spool();
}

/* Opens the writer's directory, with so many files of a byte in it, and lists it. */
static sonde_inventory leave_files(int count)
{
	sonde_inventory inventory;
	char name[32];

	sonde_spool_open(&writer);
	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%d" SONDE_FILE_SUFFIX, i);
		int fd = openat(writer.directory, name, O_WRONLY | O_CREAT, 0640);
		assert_int_equal(write(fd, "", 1) + close(fd), 1);
	}
	assert_true(sonde_inventory_take(&inventory, &writer, 0));
	return inventory;
}

static bool has_file(const char *name)
{
	return faccessat(writer.directory, name, F_OK, 0) == 0;
}

static off_t end_sweep(sonde_inventory *inventory)
{
	sonde_inventory_free(inventory);
	sonde_spool_close(&writer);
	return remove_spool();
}

static void evict_as_the_user_changes(uid_t from, uid_t to, int steps_until_back)
{
	for (int at = 1, steps = 1; at <= steps; at++) {
		make_spool();
		assert_int_equal(seteuid(from), 0);
		sonde_inventory inventory = leave_files(1);
		writer.options.max_age = 1;
		change = (__typeof__(change)){0, at, steps_until_back ? at + steps_until_back : 0, from, to};
		sonde_evict(&writer, &inventory, true, INT64_MAX);
		steps = change.step;
		change.at = 0;
		assert_int_equal(seteuid(0), 0);
		assert_true(has_file("0" SONDE_FILE_SUFFIX) || has_file(SONDE_GAPS_FILE));
		assert_int_equal(inventory.kept, 1 + has_file("0" SONDE_FILE_SUFFIX));
		end_sweep(&inventory);
	}
}

static void no_change_of_user_leaves_an_eviction_untold(void **state)
{
	need_root();
	for (int steps_until_back = 0; steps_until_back < 3; steps_until_back++) {
		evict_as_the_user_changes(0, USER, steps_until_back);
		evict_as_the_user_changes(USER, 0, steps_until_back);
	}
}

static void a_file_that_has_grown_since_the_listing_is_not_evicted(void **state)
{
	make_spool();
	sonde_inventory inventory = leave_files(2);
	int fd = openat(writer.directory, "0" SONDE_FILE_SUFFIX, O_WRONLY | O_APPEND);
	assert_int_equal(write(fd, "", 1) + close(fd), 1);
	writer.options.max_age = 1;
	sonde_evict(&writer, &inventory, true, INT64_MAX);
	assert_int_equal(end_sweep(&inventory), 2);
}

static void files_that_cannot_be_packed_just_now_wait_for_the_next_sweep(void **state)
{
	make_spool();
	writer.options.max_size = 1 << 30;
	sonde_inventory inventory = leave_files(SONDE_FILES_MAX);
	sonde_evict(&writer, &inventory, false, INT64_MAX);
	disk_is_full = true;
	sonde_evict(&writer, &inventory, true, INT64_MAX);
	disk_is_full = false;
	assert_int_equal(end_sweep(&inventory), SONDE_FILES_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_is_packed_between_its_flushes_and_never_during_one),
		cmocka_unit_test(the_user_may_change_at_any_step),
		cmocka_unit_test(no_change_of_user_leaves_an_eviction_untold),
		cmocka_unit_test(a_file_that_has_grown_since_the_listing_is_not_evicted),
		cmocka_unit_test(files_that_cannot_be_packed_just_now_wait_for_the_next_sweep),
		cmocka_unit_test(a_lasting_refusal_is_tried_at_length_only_once),
	};
	sonde_arena_open();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
