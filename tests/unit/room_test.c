/* Whether there is room for a copy, on made-up trees of the kernel's files. */
#include "recording/room.h"
#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define V1 "sys/fs/cgroup/memory"
#define V2 "sys/fs/cgroup"
#define V1_UNLIMITED "9223372036854771712\n"

static char root[64];

static int make_root(void **state)
{
	snprintf(root, sizeof(root), "/tmp/sonde-room-XXXXXX");
	return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

static int remove_root(void **state)
{
	return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
	char path[256];

	snprintf(path, sizeof(path), "%s/%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(path, 0700);
	}
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static bool has_room(uint64_t bytes)
{
	sonde_room_buffers buffers;
	return sonde_room_for(root, bytes, &buffers);
}

#define ASSERT_ROOM_IS(bytes) assert_true(has_room(bytes) && !has_room((bytes) + 1))

static void what_is_unknown_is_no_limit(void **state)
{
	assert_true(has_room(1ULL << 40));
	put("proc/meminfo", "MemTotal: 4 kB\nMemFree: 1 kB\n");
	put("proc/self/cgroup", "0::/app\n");
	put(V2 "/app/memory.max", "max\n");
	put(V2 "/app/memory.high", "");
	put(V2 "/app/memory.current", "900\n");
	assert_true(has_room(1ULL << 40));
}

static void the_host_has_what_is_available(void **state)
{
	put("proc/meminfo", "MemTotal:  9000 kB\nMemFree:  10 kB\nMemAvailable:    2048 kB\n");
	assert_true(has_room(2048 << 10));
	assert_false(has_room(2049 << 10));
}

static void v2_has_the_lower_of_its_two_limits(void **state)
{
	put("proc/self/cgroup", "0::/app\n");
	put(V2 "/app/memory.current", "400\n");
	put(V2 "/app/memory.max", "1000\n");
	put(V2 "/app/memory.high", "max\n");
	ASSERT_ROOM_IS(600);
	put(V2 "/app/memory.high", "700\n");
	ASSERT_ROOM_IS(300);
	put(V2 "/app/memory.high", "300\n");
	assert_false(has_room(1));
}

static void v2_gives_up_its_cache_of_files(void **state)
{
	put("proc/self/cgroup", "0::/\n");
	put(V2 "/memory.max", "1000\n");
	put(V2 "/memory.current", "990\n");
	put(V2 "/memory.stat", "anon 500\nfile 490\nshmem 190\ninactive_anon 7\ninactive_file 200\nactive_file 100\n");
	ASSERT_ROOM_IS(310);
}

static void the_tightest_group_above_counts(void **state)
{
	put("proc/self/cgroup", "0::/slice/service/pool\n");
	put(V2 "/slice/service/pool/memory.max", "1000\n");
	put(V2 "/slice/service/pool/memory.current", "100\n");
	put(V2 "/slice/memory.max", "5000\n");
	put(V2 "/slice/memory.current", "4800\n");
	put(V2 "/other/memory.max", "1\n");
	put("sys/fs/memory.max", "1\n");
	ASSERT_ROOM_IS(200);
}

static void v1_counts_where_both_are_mounted(void **state)
{
	put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/a/b\n0::/\n");
	put(V2 "/memory.max", "1\n");
	put(V1 "/memory.limit_in_bytes", V1_UNLIMITED);
	put(V1 "/a/b/memory.limit_in_bytes", V1_UNLIMITED);
	assert_true(has_room(1ULL << 40));
	put(V1 "/a/memory.limit_in_bytes", "1000\n");
	put(V1 "/a/memory.usage_in_bytes", "900\n");
	put(V1 "/a/memory.stat", "cache 9\ninactive_file 1\nactive_file 2\ntotal_inactive_file 40\ntotal_active_file 20\n");
	ASSERT_ROOM_IS(160);
}

static void a_container_has_its_group_at_the_mount(void **state)
{
	put("proc/self/cgroup", "4:memory:/docker/0123abcd\n");
	put(V1 "/memory.limit_in_bytes", "1000\n");
	put(V1 "/memory.usage_in_bytes", "250\n");
	ASSERT_ROOM_IS(750);
}

static void a_path_that_is_too_long_still_leads_to_the_top(void **state)
{
	char line[3000] = "0::";

	for (size_t i = strlen(line); i < sizeof(line) - 1; i++) {
		line[i] = i % 100 == 3 ? '/' : 'x';
	}
	put("proc/self/cgroup", line);
	put(V2 "/memory.max", "1000\n");
	ASSERT_ROOM_IS(1000);
}

#define IN_A_TREE(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_A_TREE(what_is_unknown_is_no_limit),
		IN_A_TREE(the_host_has_what_is_available),
		IN_A_TREE(v2_has_the_lower_of_its_two_limits),
		IN_A_TREE(v2_gives_up_its_cache_of_files),
		IN_A_TREE(the_tightest_group_above_counts),
		IN_A_TREE(v1_counts_where_both_are_mounted),
		IN_A_TREE(a_container_has_its_group_at_the_mount),
		IN_A_TREE(a_path_that_is_too_long_still_leads_to_the_top),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
