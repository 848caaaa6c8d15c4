#include "ship/outbox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/stop.h"
#include "util/files.h"

#define STATE_FILE "state.jsonl"
#define NEW_STATE_FILE "state.new"
#define LOCK_FILE "lock"
#define REQUEST_SUFFIX ".request"

#define WAITING_MAX 200
#define WAITING_SIZE_MAX (32 << 20)
#define LOCK_POLL (20 * NS_PER_MS)

typedef struct {
	char text[64];
} file_name;

static file_name name_of(const state_request *request)
{
	file_name name;
	snprintf(name.text, sizeof(name.text), "%lld-%lld" REQUEST_SUFFIX, request->batch, request->number);
	return name;
}

static bool fail(outbox *in, const char *action, const char *name)
{
	if (!in->problem.length) {
		buffer_printf(&in->problem, "cannot %s '%s/%s': %s", action, in->path, name, strerror(errno));
	}
	return false;
}

static int open_file(const outbox *in, const char *name, int flags)
{
	return openat(in->directory, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
}

static bool read_file(const outbox *in, const char *name, buffer *content)
{
	return files_read(open_file(in, name, O_RDONLY), SIZE_MAX, content);
}

static bool write_file(outbox *in, const char *name, const buffer *content)
{
	int descriptor = open_file(in, name, O_WRONLY | O_CREAT | O_TRUNC);
	FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
	bool good = file && fwrite(content->data, 1, content->length, file) == content->length && fflush(file) == 0 &&
		fsync(fileno(file)) == 0;
	if (!good) {
		fail(in, "write", name);
	}
	if (file) {
		fclose(file);
	}
	return good;
}

/* Every user of PHP may write to the spool, so a directory in it is trusted only if it is really ours. */
static bool open_directory(outbox *into, bool chosen)
{
	bool created = mkdir(into->path, 0755) == 0;
	if (created || errno == EEXIST) {
		into->directory = open(into->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (chosen ? 0 : O_NOFOLLOW));
	}
	struct stat status;
	if (into->directory < 0 || fstat(into->directory, &status) != 0) {
		buffer_printf(&into->problem, "cannot keep the agent's state in '%s': %s; --state names another directory",
			into->path, strerror(errno));
		return false;
	}
	if (!chosen && status.st_uid != geteuid()) {
		buffer_printf(&into->problem, "the agent's state in '%s' belongs to user %u; run the agent as that user",
			into->path, status.st_uid);
		return false;
	}
	if (created) {
		fchmod(into->directory, 0755); /* readers of the spool list it, and would warn if they could not */
	}
	return true;
}

static bool take_lock(outbox *of)
{
	of->lock = open_file(of, LOCK_FILE, O_RDWR | O_CREAT);
	if (of->lock < 0) {
		return fail(of, "open", LOCK_FILE);
	}
	while (flock(of->lock, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK) {
			return fail(of, "lock", LOCK_FILE);
		}
		if (stop_overdue()) {
			return false;
		}
		stop_sleep(LOCK_POLL);
	}
	return true;
}

/* A kill can leave a request that was answered in the state, and the files of a batch that never got into it. */
static void tidy(outbox *in)
{
	intern_table named = {0};
	for (size_t i = 0; i < in->state.requests.count; i++) {
		state_request *request = &in->state.requests.items[i];
		file_name name = name_of(request);
		request->done = faccessat(in->directory, name.text, F_OK, 0) != 0 && errno == ENOENT;
		intern_add(&named, name.text, strlen(name.text));
	}
	size_t known = named.entries.count;
	DIR *listing = opendir(in->path);
	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		const char *name = entry->d_name;
		if (strcmp(name + strspn(name, "0123456789-"), REQUEST_SUFFIX) == 0 &&
			intern_add(&named, name, strlen(name)) >= known) {
			unlinkat(in->directory, name, 0);
		}
	}
	if (listing) {
		closedir(listing);
	}
	intern_free(&named);
}

static bool load(outbox *into)
{
	buffer text = {0};
	if (read_file(into, STATE_FILE, &text)) {
		const char *problem = state_decode(&into->state, &text);
		if (problem) {
			buffer_printf(&into->problem, "the state file '%s/" STATE_FILE "' %s", into->path, problem);
		}
	} else if (errno != ENOENT) {
		fail(into, "read", STATE_FILE);
	}
	buffer_free(&text);
	if (!into->problem.length) {
		tidy(into);
	}
	return !into->problem.length;
}

bool outbox_open(outbox *into, const agent_config *config)
{
	*into = (outbox){.state.backend = config->to.backend->name, .directory = -1, .lock = -1};
	into->path = destination_state_directory(&config->to, config->spool);
	bool chosen = settings_get(&config->to.settings, SETTING_STATE).text != NULL;
	return open_directory(into, chosen) && take_lock(into) && load(into);
}

bool outbox_save(outbox *of)
{
	if (of->problem.length) {
		return false;
	}
	buffer text = {0};
	state_encode(&of->state, &text);
	bool saved = write_file(of, NEW_STATE_FILE, &text);
	buffer_free(&text);
	if (saved && renameat(of->directory, NEW_STATE_FILE, of->directory, STATE_FILE) != 0) {
		return fail(of, "replace", STATE_FILE);
	}
	fsync(of->directory);
	return saved;
}

void outbox_close(outbox *of)
{
	if (of->lock >= 0) {
		close(of->lock);
	}
	if (of->directory >= 0) {
		close(of->directory);
	}
	state_free(&of->state);
	buffer_free(&of->problem);
	free(of->path);
}

void outbox_add_request(outbox *to, const backend_request *request, const char *about, int64_t start)
{
	state_request added = {
		.batch = to->state.batches,
		.number = (json_int_t) to->state.requests.count + 1,
		.gzipped = request->gzipped,
		.start = start,
		.size = (json_int_t) request->body->length,
	};
	if (!to->problem.length && write_file(to, name_of(&added).text, request->body)) {
		added.content_type = memory_strdup(request->content_type);
		added.about = memory_strdup(about);
		ARRAY_PUSH(to->state.requests, added);
	}
}

bool outbox_read_request(outbox *from, const state_request *request, buffer *body)
{
	file_name name = name_of(request);
	return read_file(from, name.text, body) || fail(from, "read", name.text);
}

void outbox_finish_request(outbox *in, state_request *request)
{
	file_name name = name_of(request);
	request->done = true;
	if (unlinkat(in->directory, name.text, 0) != 0 && errno != ENOENT) {
		fail(in, "delete", name.text);
	}
}

size_t outbox_waiting(const outbox *in)
{
	size_t count = 0;
	for (size_t i = 0; i < in->state.requests.count; i++) {
		count += !in->state.requests.items[i].done;
	}
	return count;
}

bool outbox_is_full(const outbox *in)
{
	int64_t size = 0;
	for (size_t i = 0; i < in->state.requests.count; i++) {
		size += in->state.requests.items[i].done ? 0 : in->state.requests.items[i].size;
	}
	return size >= WAITING_SIZE_MAX || outbox_waiting(in) >= WAITING_MAX;
}
