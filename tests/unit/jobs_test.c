#include "serve/jobs.h"
#include "unit.h"
#include "util/units.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MEBIBYTE (1 << 20)

static int64_t now = NS_PER_SECOND;

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
int64_t __wrap_units_monotonic(void)
{
	return now;
}

/* Each mapping of the one mebibyte counts as resident, so this takes no real memory. */
static int hold(int mebibytes)
{
	int file = memfd_create("held", 0);
	if (ftruncate(file, MEBIBYTE) != 0) {
		return 1;
	}
	while (mebibytes--) {
		if (mmap(NULL, MEBIBYTE, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0) == MAP_FAILED) {
			return 1;
		}
	}
	return pause();
}

static int work(int milliseconds)
{
	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) {
	}
	return 0;
}

static job *ask(const char *verb, int amount, job_lane lane, int64_t keep)
{
	word_list words = {0};
	ARRAY_PUSH(words, memory_strdup(verb));
	ARRAY_PUSH(words, memory_printf("%d", amount));
	return jobs_ask(words, lane, keep);
}

static void pass(double seconds)
{
	now += (int64_t) (seconds * NS_PER_SECOND);
	jobs_tend();
}

/* The clock stands still meanwhile. */
#define TEND_UNTIL(condition) \
	for (int tries = 0; jobs_tend(), !(condition); tries++) { \
		assert_true(tries < 30000); \
		usleep(2000); \
	}

static void assert_refused(job *done, const char *words, bool hopeless)
{
	assert_int_equal(done->status, 503);
	assert_non_null(strstr(done->error, words));
	assert_int_equal(done->hopeless, hopeless);
	jobs_release(done);
}

static void a_child_has_thirty_seconds(void **state)
{
	job *slow = ask("hold", 0, LANE_HEAVY, 0);
	pass(0);
	pid_t child = slow->pid;
	pass(29.9);
	assert_int_equal(kill(child, 0), 0);
	pass(0.2);
	assert_int_equal(kill(child, 0), -1);
	assert_refused(slow, "too long", true);
}

static void a_request_waits_fifteen_seconds_for_a_child_but_a_scrape_needs_none(void **state)
{
	job *late = ask("hold", 0, LANE_HEAVY, 0), *scrape = ask("scrape", 0, LANE_NONE, 0);
	now += NS_PER_SECOND;
	job *in_time = ask("hold", 1, LANE_HEAVY, 0);
	pass(14.5);
	assert_refused(late, "busy", false);
	assert_true(in_time->pid > 0 && !scrape->status);
	jobs_release(scrape);
	jobs_release(in_time);
}

static void a_child_that_needs_all_the_memory_is_refused(void **state)
{
	job *large = ask("hold", 730, LANE_HEAVY, 0);
	TEND_UNTIL(large->status);
	assert_refused(large, "more memory", true);
}

static void the_larger_of_two_that_do_not_fit_starts_again_when_there_is_room(void **state)
{
	job *large = ask("hold", 500, LANE_HEAVY, 0), *small = ask("hold", 240, LANE_HEAVY, 0);
	TEND_UNTIL(large->outgrown);
	pass(1);
	assert_true(small->pid > 0 && !large->pid && !large->status);
	jobs_release(small);
	pass(0);
	assert_true(large->pid > 0);
	jobs_release(large);
}

static void a_costly_answer_is_kept_for_longer(void **state)
{
	job *first = ask("work", 250, LANE_LIGHT, NS_PER_SECOND / 2);
	TEND_UNTIL(first->status);
	jobs_release(first);
	pass(2.4);
	job *kept = ask("work", 250, LANE_LIGHT, NS_PER_SECOND / 2);
	assert_int_equal(kept->status, 200);
	jobs_release(kept);
	pass(0.7);
	job *renewed = ask("work", 250, LANE_LIGHT, NS_PER_SECOND / 2);
	assert_int_equal(renewed->status, 0);
	jobs_release(renewed);
}

int main(int argc, char **argv)
{
	if (argc == 3) {
		return (strcmp(argv[1], "hold") == 0 ? hold : work)((int) strtol(argv[2], NULL, 10));
	}
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_has_thirty_seconds),
		cmocka_unit_test(a_request_waits_fifteen_seconds_for_a_child_but_a_scrape_needs_none),
		cmocka_unit_test(a_child_that_needs_all_the_memory_is_refused),
		cmocka_unit_test(the_larger_of_two_that_do_not_fit_starts_again_when_there_is_room),
		cmocka_unit_test(a_costly_answer_is_kept_for_longer),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
