#include "directories.h"
#include "path.h"

/* One kind of call in one directory becomes an operation when a request has made so many, or they have taken so long.
 */
#define FREQUENT 50
#define SLOW (20 * SONDE_MS)
/* A stack costs more than a file call, so from then on the calls go in batches to the stack of the last of each. The
 * mean batch grows by one with each BATCH_PART calls, and by BATCH_PER_REQUEST with each request that has any. So a
 * small script is seen in detail. */
#define BATCH_PART 32
#define BATCH_PER_REQUEST 64
#define BATCH_MAX 256
/* A batch also ends when its calls have taken so long, or the first is so old. */
#define BATCH_TIME (10 * SONDE_MS)
#define BATCH_AGE (250 * SONDE_MS)
/* Stands for the directories that a request comes to when its tallies are used up. */
#define OTHER_DIRECTORIES 2
#define MOST_USED (SONDE_DIRECTORY_SLOTS / 4 * 3)

const sonde_state_layout sonde_directories_layout = {SONDE_STATE_AT(directories)};

static const char *const verbs[] = {
	[SONDE_FILE_OPEN] = "open",
	[SONDE_FILE_STAT] = "stat",
	[SONDE_FILE_READ] = "read",
	[SONDE_FILE_WRITE] = "write",
	[SONDE_FILE_FSYNC] = "fsync",
	[SONDE_FILE_UNLINK] = "unlink",
	[SONDE_FILE_RENAME] = "rename",
	[SONDE_FILE_MKDIR] = "mkdir",
	[SONDE_FILE_RMDIR] = "rmdir",
	[SONDE_FILE_OPENDIR] = "opendir",
	[SONDE_FILE_FLOCK] = "flock",
};

static sonde_text without_scheme(sonde_text directory)
{
	size_t length = strlen("file://");

	return directory.length >= length && zend_binary_strcasecmp(directory.bytes, length, "file://", length) == 0
		? (sonde_text){directory.bytes + length, directory.length - length}
		: directory;
}

static uint64_t fold(sonde_text directory)
{
	char text[SONDE_STRING_MAX];
	sonde_draft draft = {text, text + sizeof(text)};

	directory = without_scheme(directory);
	if (directory.length >= MAXPATHLEN || memmem(directory.bytes, directory.length, "://", strlen("://"))) {
		return 0;
	}
	sonde_path_fold(&draft, directory);
	return sonde_hash(0, sonde_text_between(text, draft.at)) | 1;
}

static zend_never_inline uint64_t remember(sonde_text directory, uint64_t hash, size_t at)
{
	sonde_directories_state *state = sonde_current->directories;

	if (++state->folded_used > MOST_USED) {
		memset(state->folded, 0, sizeof(state->folded));
		state->folded_used = 1;
		at = sonde_directory_slot(hash);
	}
	state->folded[at].hash = hash;
	return state->folded[at].key = fold(directory);
}

uint64_t sonde_directory_key(sonde_text directory)
{
	const sonde_directories_state *state = sonde_current->directories;
	uint64_t hash = sonde_quick_hash(0, directory) | 1;
	size_t at = sonde_directory_slot(hash);

	for (; state->folded[at].hash != hash; at = (at + 1) % SONDE_DIRECTORY_SLOTS) {
		if (!state->folded[at].hash) {
			return remember(directory, hash, at);
		}
	}
	return state->folded[at].key;
}

static sonde_shape *define(sonde_file_verb verb, uint64_t directory, sonde_text name)
{
	char text[SONDE_STRING_MAX];
	sonde_draft draft = {text, text + sizeof(text)};

	sonde_draft_add(&draft, sonde_text_of(verbs[verb]));
	sonde_draft_add(&draft, (sonde_text){" ", directory != 0});
	if (directory == OTHER_DIRECTORIES) {
		sonde_draft_add(&draft, sonde_text_of(SONDE_LABEL_OVERFLOW));
	} else if (directory) {
		sonde_path_fold(&draft, without_scheme(name));
	}
	return sonde_shape_define(sonde_tally_key(verb, directory),
		verb == SONDE_FILE_FLOCK ? SONDE_OPERATION_LOCK : SONDE_OPERATION_FILE, sonde_text_between(text, draft.at),
		SONDE_NO_TEXT);
}

sonde_shape *sonde_directory_shape(sonde_file_verb verb, const char *path)
{
	sonde_text name = sonde_path_directory(sonde_text_of(path));
	uint64_t directory = path ? sonde_directory_key(name) : 0;
	sonde_shape *shape = sonde_shape_recall(sonde_tally_key(verb, directory));

	return shape ? shape : define(verb, directory, name);
}

void sonde_directories_end_request(void)
{
	sonde_directories_state *state = sonde_current ? sonde_current->directories : NULL;

	while (state && state->operation_count > 0) {
		sonde_shape_release(state->tallies[state->operations[--state->operation_count]].call.shape);
	}
	while (state && state->tallies_used > 0) {
		state->tallies[state->used[--state->tallies_used]].request = 0;
	}
}

/* Its tally, or the empty one that it would get. */
static sonde_tally *tally_for(sonde_directories_state *state, uint64_t key)
{
	size_t at = sonde_directory_slot(key);

	while (
		state->tallies[at].request && (state->tallies[at].request != state->request || state->tallies[at].key != key)) {
		at = (at + 1) % SONDE_DIRECTORY_SLOTS;
	}
	return &state->tallies[at];
}

/* Requests that overlap share the table, until it is full. */
static void turn_to(sonde_directories_state *state, uint64_t request)
{
	bool is_new = request > state->newest;

	if ((is_new && SONDE_LOAD(sonde_current->feed.open_count) == 1) || state->tallies_used >= MOST_USED) {
		sonde_directories_settle();
		sonde_directories_end_request();
	}
	if (is_new) {
		state->newest = request;
		state->experience += state->has_operations * BATCH_PART * BATCH_PER_REQUEST;
		state->has_operations = false;
	}
	state->request = request;
}

sonde_tally *sonde_tally_find(sonde_file_verb verb, uint64_t directory)
{
	sonde_directories_state *state = sonde_current->directories;
	uint64_t request = SONDE_LOAD(sonde_current->feed.request), key = sonde_tally_key(verb, directory);

	if (state->request != request) {
		turn_to(state, request);
	}
	sonde_tally *tally = tally_for(state, key);
	if (tally->request != request && state->tallies_used >= MOST_USED) {
		tally = tally_for(state, key = sonde_tally_key(verb, OTHER_DIRECTORIES));
	}
	if (tally->request != request) {
		*tally = (sonde_tally){key, request, .due_count = FREQUENT, .due_duration = SLOW, .due_age = INT64_MAX};
		state->used[state->tallies_used++] = tally - state->tallies;
	}
	return tally;
}

static void send_batch(sonde_tally *tally)
{
	if (tally->call.start) {
		sonde_call_finish(&tally->call, tally->end, tally->batch);
		tally->call.start = 0;
		tally->batch = (sonde_outcome){0};
	}
}

void sonde_directories_settle(void)
{
	sonde_directories_state *state = sonde_current ? sonde_current->directories : NULL;

	for (uint32_t i = 0; state && i < state->operation_count; i++) {
		send_batch(&state->tallies[state->operations[i]]);
	}
}

static bool become_operation(sonde_directories_state *state, sonde_tally *tally, const sonde_file_call *last)
{
	sonde_shape *shape = sonde_shape_recall(tally->key);

	if (!shape) {
		sonde_text path = sonde_text_of(last->path);
		bool is_own = tally->key == sonde_tally_key(last->verb, last->directory);
		shape = define(last->verb, is_own ? last->directory : OTHER_DIRECTORIES,
			last->is_directory ? path : sonde_path_directory(path));
	}
	if (shape) {
		tally->call.shape = sonde_shape_hold(shape);
		tally->due_duration = BATCH_TIME;
		tally->due_age = BATCH_AGE;
		state->operations[state->operation_count++] = tally - state->tallies;
		state->has_operations = true;
	}
	return shape;
}

void sonde_tally_report(sonde_tally *tally, const sonde_file_call *last)
{
	sonde_thread *thread = sonde_current;
	sonde_directories_state *state = thread->directories;
	sonde_outcome own = {last->is_new, last->has_failed, last->end - last->start};
	bool is_first = !tally->call.shape;

	if (is_first && !become_operation(state, tally, last)) {
		return;
	}
	bool is_slow = own.duration >= BATCH_TIME / 2;
	sonde_shape *shape = tally->call.shape;
	sonde_site here = sonde_site_here(thread, shape, is_first ? sonde_last_site(shape) : tally->call.site,
		is_slow ? SONDE_CALL_SLOW : SONDE_CALL_ROUTINE);
	sonde_keep_last_site(shape, here);
	if (!is_first && is_slow) {
		/* A slow call is likely to end its batch, so it says nothing of where the others were made. */
		sonde_call_finish(&(sonde_call){shape, here, .start = last->start}, last->end, own);
		tally->batch.count -= own.count;
		tally->batch.errors -= own.errors;
		tally->batch.duration -= own.duration;
		tally->end = last->start;
		tally->call.start = tally->call.start < last->start ? tally->call.start : 0;
	} else {
		tally->call.site = here;
	}
	state->experience += tally->batch.count;
	send_batch(tally);
	/* A random size cannot fall into step with a loop. */
	uint64_t mean = SONDE_MIN(1 + state->experience / BATCH_PART, BATCH_MAX);
	tally->due_count = 1 + sonde_random_next(&thread->random) % (2 * mean - 1);
}
