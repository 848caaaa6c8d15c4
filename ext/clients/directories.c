#include "directories.h"
#include "path.h"

/* One kind of call in one directory becomes an operation when a request has made so many, or they have taken so long.
 */
#define FREQUENT 50
#define SLOW (20 * SONDE_MS)
#define FOLDED_SLOTS 1024
#define TALLY_SLOTS 1024
#define MOST_USED(slots) ((slots) / 4 * 3)
/* Stands for the directories that a request comes to when its tallies are used up. */
#define OTHER_DIRECTORIES 2

typedef struct {
	uint64_t key, request;
	int64_t start, duration;
	uint32_t count, errors;
	bool is_operation;
} tally;

/* Both tables are open-addressed. */
typedef struct sonde_directories_state {
	uint64_t request;
	uint32_t folded_used, tallies_used;
	/* Folding is dear, so a directory is folded once. */
	struct {
		uint64_t hash, key;
	} folded[FOLDED_SLOTS];
	tally tallies[TALLY_SLOTS]; /* those of another request are empty */
} sonde_directories_state;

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

static zend_never_inline uint64_t fold(sonde_text directory)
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

/* Cheaper than sonde_hash(), since its last word overlaps the one before. */
static uint64_t quick_hash(sonde_text text)
{
	uint64_t hash = text.length, word;

	if (text.length < sizeof(word)) {
		return sonde_hash(0, text) | 1;
	}
	const char *last = text.bytes + text.length - sizeof(word);
	for (const char *at = text.bytes; at < last; at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = sonde_mix(hash, word);
	}
	memcpy(&word, last, sizeof(word));
	return sonde_mix(hash, word) | 1;
}

uint64_t sonde_directory_key(sonde_text directory)
{
	sonde_directories_state *state = sonde_current->directories;
	uint64_t hash = quick_hash(directory);
	size_t home = (hash >> 32) % FOLDED_SLOTS, at = home;

	for (; state->folded[at].hash; at = (at + 1) % FOLDED_SLOTS) {
		if (state->folded[at].hash == hash) {
			return state->folded[at].key;
		}
	}
	if (++state->folded_used > MOST_USED(FOLDED_SLOTS)) {
		memset(state->folded, 0, sizeof(state->folded));
		state->folded_used = 1;
		at = home;
	}
	state->folded[at].hash = hash;
	return state->folded[at].key = fold(directory);
}

static uint64_t key_of(sonde_file_verb verb, uint64_t directory)
{
	return directory + (verb + 1) * 0x9e3779b97f4a7c15ULL;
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
	return sonde_shape_define(key_of(verb, directory),
		verb == SONDE_FILE_FLOCK ? SONDE_OPERATION_LOCK : SONDE_OPERATION_FILE, sonde_text_between(text, draft.at),
		SONDE_NO_TEXT);
}

sonde_shape *sonde_directory_shape(sonde_file_verb verb, const char *path)
{
	sonde_text name = sonde_path_directory(sonde_text_of(path));
	uint64_t directory = path ? sonde_directory_key(name) : 0;
	sonde_shape *shape = sonde_shape_recall(key_of(verb, directory));

	return shape ? shape : define(verb, directory, name);
}

/* Its tally, or the empty one that it would get. */
static inline tally *tally_for(sonde_directories_state *state, uint64_t key)
{
	size_t at = (key >> 32) % TALLY_SLOTS;

	while (state->tallies[at].request == state->request && state->tallies[at].key != key) {
		at = (at + 1) % TALLY_SLOTS;
	}
	return &state->tallies[at];
}

/* The calls that were held back go to the site of this one. */
static zend_never_inline void report(tally *counted, const sonde_file_call *last, uint64_t directory)
{
	sonde_shape *shape = sonde_shape_recall(counted->key);

	if (!shape) {
		sonde_text path = sonde_text_of(last->path);
		shape = define(last->verb, directory, last->is_directory ? path : sonde_path_directory(path));
	}
	sonde_call call = sonde_call_start(shape);
	call.start = counted->is_operation ? last->start : counted->start;
	sonde_call_finish(&call, last->end, (sonde_outcome){counted->count, counted->errors, counted->duration});
	*counted = (tally){counted->key, counted->request, .is_operation = true};
}

void sonde_directory_count(const sonde_file_call *call)
{
	sonde_directories_state *state = sonde_current->directories;
	uint64_t request = SONDE_LOAD(sonde_current->feed.request), directory = call->directory;

	if (!request || !directory) {
		return;
	}
	if (state->request != request) {
		state->request = request;
		state->tallies_used = 0;
	}
	tally *counted = tally_for(state, key_of(call->verb, directory));
	if (counted->request != request && state->tallies_used >= MOST_USED(TALLY_SLOTS)) {
		counted = tally_for(state, key_of(call->verb, directory = OTHER_DIRECTORIES));
	}
	if (counted->request != request) {
		*counted = (tally){key_of(call->verb, directory), request, call->start};
		state->tallies_used++;
	}
	counted->count += call->is_new;
	counted->errors += call->has_failed;
	counted->duration += call->end - call->start;
	if (counted->is_operation || counted->count >= FREQUENT || counted->duration >= SLOW) {
		report(counted, call, directory);
	}
}
