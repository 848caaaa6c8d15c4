/* FPM: its settings on disk, each pool's own, and whether the running master has the extension. */
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "util/text.h"

/* The texts point into the output of php-fpm -tt. */
typedef struct {
	const char *name, *user, *group, *chroot;
	const char *dir, *dir_variable;
	long long workers;
	bool records;
} pool;

static void note_setting(pool *to, char *line)
{
	char *equals = strstr(line, " = ");
	if (!equals || strcmp(equals, " = undefined") == 0) {
		return;
	}
	*equals = '\0';
	const char *value = equals + strlen(" = ");
	if (strcmp(line, "user") == 0) {
		to->user = value;
	} else if (strcmp(line, "group") == 0) {
		to->group = value;
	} else if (strcmp(line, "chroot") == 0) {
		to->chroot = value;
	} else if (strcmp(line, "pm.max_children") == 0) {
		to->workers = strtoll(value, NULL, 10);
	} else if (strcmp(line, "env[SONDE_DIR]") == 0) {
		to->dir_variable = value;
	} else if (text_starts_with(line, "php_") && text_ends_with(line, "value[sonde.dir]")) {
		to->dir = value;
	}
}

/* True if it records. */
static bool check_pool(const pool *it, const php_info *info, remark_kind if_off, spool_list *spools)
{
	const char *dir = it->dir_variable ? it->dir_variable : it->dir && !getenv("SONDE_DIR") ? it->dir : info->dir;

	if (!*dir) {
		remark(if_off, "pool %s does not record: sonde.dir is not set", it->name);
		remark_remedy("set it in an ini file, or as php_admin_value[sonde.dir] in the pool, and restart FPM");
		return false;
	}
	char *who = memory_printf("pool %s", it->name), *spool = memory_printf("%s%s", it->chroot ? it->chroot : "", dir);
	check_spool_access(who, spool, it->user, it->group);
	spool_list_add(spools, spool);
	free(spool);
	free(who);
	return true;
}

/* The first line of a file of /proc that contains `text`, or NULL. */
static char *find_line(const char *process, const char *name, const char *text, bool *readable)
{
	char *path = memory_printf("%s/%s", process, name), *line = NULL;
	FILE *file = fopen(path, "re");
	size_t capacity = 0;
	bool found = false;

	free(path);
	*readable = file != NULL;
	while (file && !found && getline(&line, &capacity, file) > 0) {
		found = strstr(line, text) != NULL;
	}
	if (file) {
		fclose(file);
	}
	if (!found) {
		free(line);
	}
	return found ? line : NULL;
}

static void check_master(const char *process)
{
	const char *pid = strrchr(process, '/') + 1;
	bool readable;
	char *mapping = find_line(process, "maps", "/sonde.so", &readable);

	if (!readable) {
		remark(REMARK_NOTE, "FPM runs (process %s), but you may not see whether it has the extension", pid);
		remark_remedy("run this with sudo");
	} else if (!mapping) {
		remark(REMARK_PROBLEM, "the running FPM (process %s) started without the extension", pid);
		remark_remedy("restart FPM");
	} else if (strstr(mapping, "(deleted)")) {
		remark(REMARK_NOTE, "the running FPM (process %s) has a sonde.so that was since replaced", pid);
		remark_remedy("restart FPM");
	} else {
		remark(REMARK_OK, "the running FPM (process %s) has the extension", pid);
	}
	free(mapping);
}

static bool have_same_user(const pool *a, const pool *b)
{
	return strcmp(a->user ? a->user : "", b->user ? b->user : "") == 0;
}

static void check_room_for_workers(const char *process, const pool *pools, size_t count)
{
	long long all = 0, most_of_one_user = 0;

	for (const pool *it = pools; it < pools + count; it++) {
		long long of_user = 0;
		for (const pool *other = pools; other < pools + count; other++) {
			of_user += other->records && have_same_user(it, other) ? other->workers : 0;
		}
		all += it->records ? it->workers : 0;
		most_of_one_user = of_user > most_of_one_user ? of_user : most_of_one_user;
	}
	check_limits((pid_t) strtol(strrchr(process, '/') + 1, NULL, 10), all, most_of_one_user);
}

/* A master's title names its configuration file. */
static void check_masters(const char *config, const pool *pools, size_t count)
{
	char *title = memory_printf("master process (%s)", config);
	bool running = false, readable;
	glob_t processes = {0};

	glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes);
	for (size_t i = 0; i < processes.gl_pathc; i++) {
		char *line = find_line(processes.gl_pathv[i], "cmdline", title, &readable);
		if (line) {
			running = true;
			check_master(processes.gl_pathv[i]);
			check_room_for_workers(processes.gl_pathv[i], pools, count);
		}
		free(line);
	}
	if (!running) {
		remark(REMARK_NOTE, "no FPM is running with %s", config);
		remark_remedy("start it, or name the configuration in use with --fpm-config");
	}
	globfree(&processes);
	free(title);
}

static void check_pools(const php_info *info, const char *config, bool expected, spool_list *spools)
{
	/* -R lets a pool of root's pass. An empty SONDE_DIR keeps this run from creating the spool. */
	const char *argv[] = {info->binary, "-tt", "-R", config ? "-y" : NULL, config, NULL};
	capture dump = capture_run(argv, "SONDE_DIR=");
	ARRAY(pool) pools = {0};

	for (size_t i = 0; !dump.failure && i < dump.lines.count; i++) {
		char *line = strstr(dump.lines.items[i], "NOTICE: "), *end;
		line = line ? line + strlen("NOTICE: ") : "";
		if (*line == '[' && strcmp(line, "[global]") != 0 && (end = strrchr(line, ']'))) {
			*end = '\0';
			ARRAY_PUSH(pools, (pool){.name = line + 1});
		} else if (*line == '\t' && pools.count) {
			note_setting(&pools.items[pools.count - 1], line + 1);
		} else if (text_starts_with(line, "configuration file ") && (end = strstr(line, " test is successful"))) {
			*end = '\0';
			config = line + strlen("configuration file ");
		}
	}

	if (!pools.count) {
		remark(dump.failure && geteuid() == 0 ? REMARK_PROBLEM : REMARK_NOTE, "the pools are not checked: %s",
			dump.failure ? dump.failure : "FPM lists none");
		remark_remedy("%sname FPM's configuration with --fpm-config", geteuid() == 0 ? "" : "run this with sudo, or ");
		if (*info->dir) {
			spool_list_add(spools, info->dir);
		}
	}
	/* Where some pools record, the others are probably meant not to. */
	bool any = *info->dir;
	for (size_t i = 0; i < pools.count; i++) {
		any |= pools.items[i].dir || pools.items[i].dir_variable;
	}
	bool records = false;
	for (size_t i = 0; i < pools.count; i++) {
		pool *it = &pools.items[i];
		it->records = check_pool(it, info, expected && !any ? REMARK_PROBLEM : REMARK_NOTE, spools);
		records |= it->records;
	}
	if (records && config) {
		check_masters(config, pools.items, pools.count);
	}
	ARRAY_FREE(pools);
	capture_free(&dump);
}

void check_fpm(const char *binary, const char *config, bool expected, spool_list *spools)
{
	php_info info = php_info_read(binary, false);

	if (check_php(&info, "FPM")) {
		if (php_info_has_sonde(&info)) {
			remark(REMARK_OK, "the extension is loaded");
			check_loaded_extension(&info);
			check_pools(&info, config, expected, spools);
		} else if (!check_load_failure(&info)) {
			check_missing_extension(&info, "fpm", expected ? REMARK_PROBLEM : REMARK_NOTE);
		}
	}
	php_info_free(&info);
}
