#include "read/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "history/place.h"
#include "util/message.h"
#include "util/parallel.h"
#include "util/text.h"

struct catalog_files {
	ARRAY(scanned_file) list; /* sorted by path */
};

typedef struct {
	catalog *catalog;
	const char *suffix;
	size_t known; /* the files at the start of the list, which are not added again */
	bool again; /* after the scan: it finds the gaps, and the first listing the histories */
	uid_t owner; /* of the input */
} listing;

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const scanned_file *) a)->path, ((const scanned_file *) b)->path);
}

static void add_file(const listing *to, scanned_file file)
{
	if (to->known && bsearch(&file, to->catalog->files->list.items, to->known, sizeof(file), compare_paths)) {
		free(file.path);
	} else {
		ARRAY_PUSH(to->catalog->files->list, file);
	}
}

/* Other programs have files of that name too. */
static bool is_history(const char *path)
{
	char *real = realpath(path, NULL);
	bool found = text_ends_with(path, "/" HISTORY_DIRECTORY) || (real && text_ends_with(real, "/" HISTORY_DIRECTORY));
	free(real);
	return found;
}

static void add_history(const listing *to, const char *path)
{
	if (to->catalog->with_history && !to->again) {
		history_open(&to->catalog->histories, path, to->owner);
	}
}

/* One that some other user has made cannot keep recordings from being archived. */
static bool has_history(const char *path, uid_t owner)
{
	char *directory = memory_printf("%s/" HISTORY_DIRECTORY, path), *problem = NULL;
	char *file = place_find(directory, owner, &problem);
	bool found = file && access(file, F_OK) == 0;
	free(file);
	free(problem);
	free(directory);
	return found;
}

static void add_gaps(catalog *to, const char *directory)
{
	gap_list found = {0};
	char *path = memory_printf("%s/" SONDE_GAPS_FILE, directory);
	gaps_read(&found, path);
	free(path);
	const history *saved = history_above(&to->histories, directory);
	ARRAY_EACH (gap, found) {
		if (!saved || gaps_cut(gap, saved->scanned)) {
			ARRAY_PUSH(to->gaps, *gap);
		}
	}
	ARRAY_FREE(found);
}

static void list_directory(const listing *to, const char *path, bool named)
{
	if (!named && to->catalog->skips_archived && has_history(path, to->owner)) {
		return;
	}
	DIR *directory = opendir(path);
	if (!directory) {
		int error = errno;
		if (error == EACCES && !named && text_ends_with(path, "/" HISTORY_DIRECTORY)) {
			add_history(to, path);
		} else {
			add_file(to, (scanned_file){.path = memory_strdup(path), .named = named, .error = error});
		}
		return;
	}
	for (struct dirent *entry; (entry = readdir(directory));) {
		const char *name = entry->d_name;
		bool wanted = text_ends_with(name, to->suffix);
		if (strcmp(name, HISTORY_FILE) == 0 && is_history(path)) {
			add_history(to, path);
		}
		if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || text_starts_with(name, SONDE_DRAFT) ||
			(!wanted && entry->d_type == DT_REG)) {
			continue;
		}
		char *child = memory_printf("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", name);
		struct stat status;
		bool found = lstat(child, &status) == 0;
		/* Links to directories are not followed, since they can loop. */
		if (found && S_ISDIR(status.st_mode)) {
			list_directory(to, child, false);
		} else if (found && wanted && (!S_ISLNK(status.st_mode) || stat(child, &status) == 0) &&
			S_ISREG(status.st_mode)) {
			add_file(to, (scanned_file){.path = child, .status = status});
			continue;
		}
		free(child);
	}
	closedir(directory);
	if (to->again) {
		add_gaps(to->catalog, path);
	}
}

static void list_inputs(listing *to, char *const *inputs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct stat status = {0};
		if (strcmp(inputs[i], "-") != 0 && stat(inputs[i], &status) == 0 && S_ISDIR(status.st_mode)) {
			to->owner = status.st_uid;
			list_directory(to, inputs[i], true);
		} else {
			add_file(to, (scanned_file){.path = memory_strdup(inputs[i]), .named = true, .status = status});
		}
	}
}

static void free_files(struct catalog_files *files)
{
	if (!files) {
		return;
	}
	for (size_t i = 0; i < files->list.count; i++) {
		scan_free(&files->list.items[i]);
	}
	ARRAY_FREE(files->list);
	free(files);
}

/* Takes over what the last scan knew of the file. Returns whether it must be read. */
static bool recall_file(scanned_file *file, struct catalog_files *before)
{
	scanned_file *known = before && before->list.count
		? bsearch(file, before->list.items, before->list.count, sizeof(*file), compare_paths)
		: NULL;
	if (file->error) {
		file->warned = known && known->warned;
		return false;
	}
	bool unchanged = false;
	if (known) {
		unchanged = !known->error && S_ISREG(file->status.st_mode) && known->status.st_ino == file->status.st_ino &&
			known->status.st_size == file->status.st_size &&
			scan_modified(&known->status) == scan_modified(&file->status);
		scanned_file fresh = {.path = file->path};
		*file = *known;
		*known = fresh;
	}
	return !unchanged;
}

static int compare_segments(const void *left, const void *right)
{
	const catalog_segment *a = left, *b = right;
	int order = memcmp(a->process_id, b->process_id, SONDE_ID_SIZE);
	order = order ? order : COMPARE(a->sequence, b->sequence);
	order = order ? order : memcmp(a->id, b->id, SONDE_ID_SIZE);
	return order ? order : COMPARE(b->length, a->length);
}

typedef struct {
	int64_t process_start;
	const catalog_segment *segment;
} placed_segment;

static int compare_places(const void *left, const void *right)
{
	const placed_segment *a = left, *b = right;
	int order = COMPARE(a->process_start, b->process_start);
	return order ? order : COMPARE(a->segment, b->segment);
}

/* Keeps the longest copy of each segment, and puts the oldest process first. */
static void arrange_segments(catalog *of)
{
	ARRAY_SORT(of->segments, compare_segments);
	ARRAY(placed_segment) places = {0};
	int64_t process_start = 0;
	for (size_t i = 0; i < of->segments.count; i++) {
		const catalog_segment *segment = &of->segments.items[i];
		if (!i || memcmp(segment->process_id, segment[-1].process_id, SONDE_ID_SIZE) != 0) {
			process_start = segment->start;
		} else if (memcmp(segment->id, segment[-1].id, SONDE_ID_SIZE) == 0) {
			continue;
		}
		ARRAY_PUSH(places, (placed_segment){process_start, segment});
	}
	ARRAY_SORT(places, compare_places);
	catalog_segment *arranged = memory_alloc(places.count, sizeof(*arranged));
	for (size_t i = 0; i < places.count; i++) {
		arranged[i] = *places.items[i].segment;
	}
	free(of->segments.items);
	of->segments.items = arranged;
	of->segments.count = of->segments.capacity = places.count;
	ARRAY_FREE(places);
}

/* A spool's files may be deleted at any time, which is no damage. */
static bool is_damaged(const scanned_file *file)
{
	return file->error != ENOENT && (file->error || file->problem);
}

static void add_segments(catalog *of, const scanned_file *file)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		catalog_segment segment = file->segments.items[i];
		segment.path = file->path;
		segment.modified = scan_modified(&file->status);
		segment.file_damaged = is_damaged(file);
		segment.to = segment.length;
		ARRAY_PUSH(of->segments, segment);
	}
}

/* Returns false if an input itself cannot be opened. */
static bool report_problems(catalog *of)
{
	for (size_t i = 0; i < of->files->list.count; i++) {
		const scanned_file *file = &of->files->list.items[i];
		if (file->named && file->error) {
			message_error("cannot read '%s': %s", file->path, strerror(file->error));
			return false;
		}
	}
	void (*say)(const char *, ...) = of->segments.count || of->histories.count ? message_warning : message_error;
	for (size_t i = 0; i < of->files->list.count; i++) {
		scanned_file *file = &of->files->list.items[i];
		if (!is_damaged(file)) {
			continue;
		}
		of->damaged++;
		if (of->quiet || file->warned) {
			continue;
		}
		file->warned = true;
		const char *skipped = of->segments.count && !file->segments.count ? " (skipped)" : "";
		if (file->error) {
			say("cannot read '%s': %s%s", file->path, strerror(file->error), skipped);
		} else {
			say("'%s' %s%s", file->path, file->problem, skipped);
		}
	}
	return true;
}

typedef struct {
	const catalog *catalog;
	ARRAY(scanned_file *) files;
} scan_job;

static void scan_one(void *context, size_t index)
{
	const scan_job *job = context;
	if (job->catalog->progress) {
		message_progress("Checking", (double) index / (double) job->files.count);
	}
	scan_file(job->files.items[index], job->catalog->dated);
}

static void choose_glances(catalog *of)
{
	ARRAY_EACH (each, of->histories) {
		int64_t size = 0;
		ARRAY_EACH (file, of->files->list) {
			size += history_above(&of->histories, file->path) == *each ? file->status.st_size : 0;
		}
		(*each)->stands_alone = of->glance && size > CATALOG_LARGE && history_suffices(*each, of->glance);
	}
}

static void scan_listed(catalog *of, size_t first, struct catalog_files *before)
{
	scan_job job = {.catalog = of};
	for (size_t i = first; i < of->files->list.count; i++) {
		scanned_file *file = &of->files->list.items[i];
		bool old =
			of->modified_since && S_ISREG(file->status.st_mode) && scan_modified(&file->status) < of->modified_since;
		const history *saved = history_above(&of->histories, file->path);
		if (old || (saved && saved->stands_alone)) {
			file->status = (struct stat){0}; /* or a scan that reaches further back would take it as read */
		} else if (recall_file(file, before)) {
			ARRAY_PUSH(job.files, file);
		}
	}
	parallel_for(job.files.count, scan_one, &job);
	ARRAY_FREE(job.files);
	for (size_t i = first; i < of->files->list.count; i++) {
		add_segments(of, &of->files->list.items[i]);
	}
	ARRAY_SORT(of->files->list, compare_paths);
}

bool catalog_scan(catalog *of, char *const *inputs, size_t count)
{
	struct catalog_files *before = of->files;
	of->files = memory_alloc(1, sizeof(*of->files));
	of->segments.count = of->damaged = of->gaps.count = 0;
	/* Histories are opened before files are read, so that none has more of a segment than is found of it. */
	history_close_all(&of->histories);
	list_inputs(&(listing){of, .suffix = SONDE_FILE_SUFFIX}, inputs, count);
	if (of->histories.count && !of->dated) {
		of->dated = true;
		free_files(before);
		before = NULL;
	}
	ARRAY_SORT(of->files->list, compare_paths);
	choose_glances(of);
	scan_listed(of, 0, before);
	/* A file that went meanwhile is in a pack or among the gaps, and either was there before the file went. */
	size_t known = of->files->list.count;
	list_inputs(&(listing){of, SONDE_PACK_SUFFIX, known, .again = true}, inputs, count);
	scan_listed(of, known, before);
	if (of->progress) {
		message_progress_end();
	}
	free_files(before);
	arrange_segments(of);
	history_match(&of->histories, of->segments.items, of->segments.count);
	ARRAY_EACH (each, of->histories) {
		if (!(*each)->problem) {
			history_add_gaps(*each, &of->gaps);
		}
	}
	return report_problems(of);
}

size_t catalog_process_end(const catalog *of, size_t first)
{
	const catalog_segment *all = of->segments.items;
	size_t end = first + 1;
	while (end < of->segments.count && memcmp(all[end].process_id, all[first].process_id, SONDE_ID_SIZE) == 0) {
		end++;
	}
	return end;
}

void catalog_free(catalog *of)
{
	free_files(of->files);
	of->files = NULL;
	ARRAY_FREE(of->segments);
	ARRAY_FREE(of->gaps);
	history_close_all(&of->histories);
}
