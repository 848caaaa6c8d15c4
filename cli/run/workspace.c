#include "run/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "run/layout.h"
#include "util/files.h"
#include "util/intern.h"
#include "util/message.h"
#include "util/text.h"

/* From loader/embed.S. */
extern const char run_loader_start[], run_loader_end[];

static bool write_file(const workspace *place, const char *name, const void *bytes, size_t length)
{
	char *path = memory_printf("%s/%s", place->path, name);
	FILE *file = fopen(path, "wxe");
	free(path);
	if (!file) {
		return false;
	}
	bool written = fwrite(bytes, 1, length, file) == length && fchmod(fileno(file), 0600) == 0;
	return fclose(file) == 0 && written;
}

static void add_candidate(buffer *list, const char *path)
{
	buffer_add(list, path, strlen(path) + 1);
}

static void add_candidates_near(buffer *list, const char *directory)
{
	buffer_printf(list, "%s/sonde.so%c", directory, '\0');
	/* An installation may hold one for each PHP, side by side or in subdirectories. */
	static const char *const patterns[] = {"sonde*.so", "*/sonde.so"};
	for (size_t i = 0; i < COUNT_OF(patterns); i++) {
		buffer pattern = {0};
		for (const char *at = directory; *at; at++) {
			buffer_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
		}
		buffer_printf(&pattern, "/../lib/sonde/%s", patterns[i]);
		glob_t found;
		if (glob(pattern.data, 0, NULL, &found) == 0) {
			for (size_t j = 0; j < found.gl_pathc; j++) {
				add_candidate(list, found.gl_pathv[j]);
			}
			globfree(&found);
		}
		buffer_free(&pattern);
	}
}

static bool list_candidates(buffer *list)
{
	const char *chosen = getenv("SONDE_EXTENSION");
	if (chosen && *chosen) {
		char *path = realpath(chosen, NULL);
		if (!path) {
			message_error("SONDE_EXTENSION names '%s': %s", chosen, strerror(errno));
			return false;
		}
		add_candidate(list, path);
		free(path);
		return true;
	}
	char *own = files_own_directory();
	if (own) {
		add_candidates_near(list, own);
		free(own);
	}
	add_candidate(list, RUN_EXTENSION_DIR);
	return true;
}

static bool fill_directory(const workspace *place, const buffer *candidates)
{
	char *ini = memory_printf("extension='%s/" RUN_LOADER_FILE "'\n", place->path);
	bool filled = chmod(place->path, 0700) == 0 && mkdir(place->spool, 0700) == 0 &&
		write_file(
			place, RUN_LOADER_FILE, run_loader_start, (uintptr_t) run_loader_end - (uintptr_t) run_loader_start) &&
		write_file(place, RUN_CANDIDATES_FILE, candidates->data, candidates->length) &&
		write_file(place, RUN_NOTES_FILE, "", 0) && write_file(place, RUN_INI_FILE, ini, strlen(ini));
	free(ini);
	return filled;
}

/* The path must allow libraries to be loaded, and fit in PHP_INI_SCAN_DIR and in a quoted ini value. */
static bool try_parent(workspace *place, const char *parent, const buffer *candidates)
{
	char *real = parent ? realpath(parent, NULL) : NULL;
	struct statvfs mount;
	bool usable = real && !strpbrk(real, ":'\r\n") && statvfs(real, &mount) == 0 && !(mount.f_flag & ST_NOEXEC);
	char *path = usable ? memory_printf("%s/" RUN_DIRECTORY_PREFIX "XXXXXX", real) : NULL;
	free(real);
	if (!path || !mkdtemp(path)) {
		free(path);
		return false;
	}
	place->path = path;
	place->spool = memory_printf("%s/" RUN_SPOOL, path);
	place->outer_spool = NULL;
	if (!fill_directory(place, candidates)) {
		workspace_remove(place, false);
		return false;
	}
	return true;
}

/* In PHP_INI_SCAN_DIR an empty entry is PHP's own directory, while an empty value means no directory at all. */
static void extend_scan_directories(workspace *place)
{
	const char *old = getenv("PHP_INI_SCAN_DIR");
	buffer list = {0};
	buffer_add_text(&list, old ? "" : ":");
	char *entries = memory_strdup(old ? old : ""), *rest = *entries ? entries : NULL;
	for (char *entry; (entry = strsep(&rest, ":"));) {
		char *ini = memory_printf("%s/" RUN_INI_FILE, entry);
		if (strstr(entry, "/" RUN_DIRECTORY_PREFIX) && access(ini, F_OK) == 0) {
			free(place->outer_spool);
			place->outer_spool = memory_printf("%s/" RUN_SPOOL, entry);
		} else {
			buffer_printf(&list, "%s:", entry);
		}
		free(ini);
	}
	buffer_add_text(&list, place->path);
	setenv("PHP_INI_SCAN_DIR", list.data, true);
	buffer_free(&list);
	free(entries);
}

bool workspace_create(workspace *place, int hz)
{
	buffer candidates = {0};
	if (!list_candidates(&candidates)) {
		return false;
	}
	const char *parents[] = {
		getenv("TMPDIR"), "/tmp", "/var/tmp", getenv("XDG_RUNTIME_DIR"), "/dev/shm", getenv("HOME")};
	bool created = false;
	for (size_t i = 0; !created && i < COUNT_OF(parents); i++) {
		created = try_parent(place, parents[i], &candidates);
	}
	buffer_free(&candidates);
	if (!created) {
		message_error("there is no temporary directory that is writable and not mounted noexec; name one in TMPDIR");
		return false;
	}

	extend_scan_directories(place);
	char rate[16];
	snprintf(rate, sizeof(rate), "%d", hz);
	setenv("SONDE_HZ", rate, true);
	setenv("SONDE_DIR", place->spool, true);
	setenv("SONDE_MAX_SIZE", "0", true);
	setenv("SONDE_MAX_AGE", "0", true);
	setenv("SONDE_SCRIPT_SNAPSHOTS", "4M", false);
	setenv("SONDE_MAX_LABEL_VALUES", "5000", false); /* each test of a suite may be an endpoint */
	return true;
}

size_t workspace_report_notes(const workspace *place, size_t *loaded)
{
	*loaded = 0;
	char *path = memory_printf("%s/" RUN_NOTES_FILE, place->path);
	FILE *notes = fopen(path, "re");
	free(path);
	if (!notes) {
		return 0;
	}
	intern_table said = {0};
	char *line = NULL;
	size_t capacity = 0;
	while (getline(&line, &capacity, notes) > 0) {
		line[strcspn(line, "\n")] = '\0';
		size_t known = said.entries.count;
		if (strcmp(line, RUN_NOTE_LOADED) == 0) {
			++*loaded;
		} else if (intern_add(&said, line, strlen(line)) == known) {
			message_note("%s", line);
		}
	}
	size_t reasons = said.entries.count;
	intern_free(&said);
	free(line);
	fclose(notes);
	return reasons;
}

void workspace_remove(workspace *place, bool keep_name)
{
	/* Moved away in one step, so that no PHP that starts now finds the ini file without the loader. */
	char *doomed = memory_printf("%s.done", place->path);
	bool moved = rename(place->path, doomed) == 0;
	if (keep_name && mknod(place->path, S_IFREG | 0600, 0) != 0) {
		message_warning("processes that still run may go on recording into '%s'", place->path);
	}
	files_remove_tree(moved ? doomed : place->path);
	free(doomed);
	free(place->path);
	free(place->spool);
	free(place->outer_spool);
	*place = (workspace){0};
}
