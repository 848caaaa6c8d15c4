/* The names that all inputs share: strings, functions, frames, stacks and label sets, each with dense ids.
 * Id 0 is the empty one of each. Tables only grow, also during a read, so keep ids and not pointers into `stacks`.
 * Only what a read needs is added, but a filter may leave entries that no sample uses.
 * Strings are valid UTF-8 without NUL, and never move. They may hold control characters: see util/text.h. */
#ifndef SONDE_STORE_PROFILE_H
#define SONDE_STORE_PROFILE_H

#include "store/type.h"
#include "format/format.h"
#include "util/intern.h"
#include "util/map.h"

typedef uint32_t string_id;
typedef uint32_t function_id;
typedef uint32_t frame_id;
typedef uint32_t stack_id;
typedef uint32_t labels_id;

/* For a stack of which --hide leaves nothing. */
#define PROFILE_MARKER_HIDDEN "[hidden]"

typedef struct {
	string_id name; /* as shown: App\Cart::total */
	string_id class_name, short_name;
	string_id file; /* empty for built-ins and markers */
	string_id extension; /* of a built-in */
	uint32_t line; /* the first */
	sonde_function_kind kind;
} profile_function;

typedef struct {
	function_id function;
	uint32_t line;
} profile_frame;

/* A node of the call trie. A parent's id is lower than its children's, so one backward loop gives inclusive totals. */
typedef struct {
	stack_id parent;
	frame_id frame; /* the leaf */
	stack_id first_child; /* private: spares most nodes a place in `children` */
} profile_stack;

typedef struct {
	string_id key, value;
} profile_label;

typedef struct {
	const profile_label *items; /* keys are distinct */
	size_t count;
} profile_labels;

typedef struct {
	const char *path;
	uint8_t id[SONDE_ID_SIZE], process_id[SONDE_ID_SIZE];
	uint32_t process; /* dense from 0, in the order of reading */
	uint64_t pid, sequence;
	int64_t start;
	labels_id meta; /* every meta key, with its last value */
	labels_id labels; /* service, env, version and each label.KEY */
	bool ended, exited; /* it has an end record; the process ended with it */
} profile_segment;

typedef struct {
	string_id name;
	int64_t value;
} profile_counter;

/* What passed the filters, over all reads into the profile. */
typedef struct {
	int64_t totals[TYPE_COUNT];
	int64_t samples[TYPE_COUNT]; /* observations, so without fillers */
	int64_t requests, events, processes;
	int64_t first_time, last_time; /* both 0 if there was nothing */
	ARRAY(profile_counter) counters;
	map problems; /* a sentence's string_id to the processes that said it */
	string_id evicted; /* a sentence on what the range of time has lost, or 0 */
	size_t damaged; /* files that were skipped, wholly or in part */
} profile_summary;

typedef struct {
	intern_table strings, functions, frames, label_sets;
	ARRAY(profile_stack) stacks;
	map children;
	ARRAY(profile_segment *) segments;
	profile_summary summary;
} profile;

profile *profile_new(void);
void profile_free(profile *p);

/* These add the entry if it is new. Text is repaired first. */
string_id profile_add_bytes(profile *p, const void *bytes, size_t length);
string_id profile_add_string(profile *p, const char *text);
function_id profile_add_function(profile *p, const profile_function *function);
frame_id profile_add_frame(profile *p, function_id function, uint32_t line);
stack_id profile_add_stack(profile *p, stack_id parent, frame_id frame);
/* A frame such as [php]. */
frame_id profile_add_marker(profile *p, const char *name);
/* The set `base` with these labels added or replaced; an empty value removes its key. */
labels_id profile_add_labels(profile *p, labels_id base, const profile_label *labels, size_t count);

static inline const char *profile_string(const profile *p, string_id id)
{
	return p->strings.entries.items[id].bytes;
}

static inline const profile_function *profile_function_at(const profile *p, function_id id)
{
	return p->functions.entries.items[id].bytes;
}

static inline const profile_frame *profile_frame_at(const profile *p, frame_id id)
{
	return p->frames.entries.items[id].bytes;
}

static inline const char *profile_function_name(const profile *p, function_id id)
{
	return profile_string(p, profile_function_at(p, id)->name);
}

static inline stack_id profile_stack_parent(const profile *p, stack_id id)
{
	return p->stacks.items[id].parent;
}

static inline const profile_frame *profile_stack_leaf(const profile *p, stack_id id)
{
	return profile_frame_at(p, p->stacks.items[id].frame);
}

static inline profile_labels profile_labels_at(const profile *p, labels_id id)
{
	const intern_entry *entry = &p->label_sets.entries.items[id];
	return (profile_labels){entry->bytes, entry->length / sizeof(profile_label)};
}

/* One more than the highest id. Stacks are counted by p->stacks.count. */
static inline size_t profile_function_count(const profile *p)
{
	return p->functions.entries.count;
}

/* Gives a stack's frames, root first, and returns how many. */
size_t profile_stack_frames(const profile *p, stack_id id, frame_id frames[SONDE_DEPTH_MAX]);
/* Each stack's place in depth-first order, in which a subtree is one run. The caller frees it. */
uint32_t *profile_rank_stacks(const profile *p);
/* The value, or 0. */
string_id profile_label_value(const profile *p, labels_id labels, const char *key);
/* The value, or "". */
const char *profile_meta(const profile *p, const profile_segment *segment, const char *key);
/* A counter's sum in the summary, such as "dropped.samples". */
int64_t profile_counter_total(const profile *p, const char *name);

#endif
