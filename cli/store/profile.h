/* The names that all inputs share: strings, functions, frames, stacks, label sets and operations, with dense ids.
 * Id 0 is the empty one of each. Tables only grow, also during a read, so keep ids and not pointers into `stacks`.
 * Only what a read needs is added, but a filter may leave entries that no sample uses.
 * Strings are valid UTF-8 without NUL, and never move. They may hold control characters: see util/text.h. */
#ifndef SONDE_STORE_PROFILE_H
#define SONDE_STORE_PROFILE_H

#include "store/self_cost.h"
#include "store/type.h"
#include "store/weights.h"
#include "util/intern.h"
#include "util/map.h"
#include "util/ranking.h"

typedef uint32_t string_id;
typedef uint32_t function_id;
typedef uint32_t frame_id;
typedef uint32_t stack_id;
typedef uint32_t labels_id;
typedef uint32_t operation_id;

/* For a stack of which --hide leaves nothing. */
#define PROFILE_MARKER_HIDDEN "[hidden]"

#define LABEL_OPERATION_KIND "operation.kind"
#define LABEL_IO_KIND "io.kind"

typedef struct {
	string_id name; /* as shown: App\Cart::total */
	string_id class_name, short_name;
	string_id file; /* empty for built-ins and markers */
	string_id extension; /* of a built-in */
	uint32_t line; /* the first */
	sonde_function_kind kind;
	/* With known_names, and 0 otherwise. */
	string_id plain_name; /* PHP's own, where `name` has an argument or is a template's */
	string_id compiled_file; /* only of a template, whose `file` and lines are then its source's */
	uint32_t checksum; /* the CRC-32 of that source, or 0 */
	uint32_t recorded_name; /* only if the profile is verbatim: its place in `recorded_names` + 1, or 0 */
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
	sonde_operation_kind kind;
	string_id text, target;
} profile_operation;

/* Nanoseconds since 1970; both 0 while it is empty. */
typedef struct {
	int64_t first, last;
} time_span;

typedef struct {
	uint8_t id[SONDE_ID_SIZE], process_id[SONDE_ID_SIZE];
	uint32_t process; /* dense from 0, in the order of reading */
	uint64_t pid;
	int64_t start;
	labels_id meta; /* every meta key, with its last value */
	labels_id labels; /* service, env, version and each label.KEY */
	bool exited; /* the process ended with it */
	bool used; /* a sample or request of it passed the filters */
	bool archived; /* it is from history, and holds only a part of what was recorded */
	time_span sampled; /* see sample_cover */
	int64_t self_costs[SELF_COSTS]; /* within the filter of time */
} profile_segment;

#define NOTICE_HISTORY "history"
#define NOTICE_FILTER "history_filter"

/* A sentence on what a read could not give, such as a part of its range that was evicted. */
typedef struct {
	const char *code; /* stable, for scripts */
	string_id text;
} profile_notice;

/* What passed the filters, over all reads into the profile. */
typedef struct {
	int64_t sums[KINDS][2];
	int64_t observations[KINDS][2]; /* samples in which the value is not 0, without fillers */
	time_weights weights[KINDS]; /* of time */
	int64_t processes;
	time_span span;
	ranking counters; /* by name, in the order of reading; without those of self_cost */
	ranking problems; /* by sentence: the processes that said it */
	ARRAY(profile_notice) notices;
	int64_t grain; /* the longest time that history gave as one sum, or 0 */
	__int128 thinning[KINDS]; /* the variance that history's thinning gives the first values; see profile_sum */
	bool narrowed; /* by a filter on something besides time */
	size_t gone; /* segments that were deleted during a read */
	size_t damaged; /* files that were skipped, wholly or in part */
} profile_summary;

typedef struct {
	intern_table strings, functions, frames, label_sets, operations, recorded_names;
	ARRAY(profile_stack) stacks;
	map children, hosted_labels, operation_leaves;
	ARRAY(function_id) identities; /* see store/identity.h */
	ARRAY(profile_segment *) segments;
	profile_summary summary;
	bool known_names; /* set before a read: functions are named for people, as templates and hooks */
	bool verbatim; /* instead: they keep both names, so that they can be written again. It cannot be merged. */
	bool hides_templates; /* without that, some were read under the names of their compiled code */
} profile;

/* What another profile's ids have become. */
typedef struct {
	uint32_t *strings, *functions, *frames, *stacks, *labels, *operations;
} profile_ids;

/* The stacks in depth-first order, in which a subtree is one run. */
typedef struct {
	uint32_t *ranks; /* by stack */
	stack_id *stacks; /* by rank */
	size_t count;
} profile_order;

profile *profile_new(void);
void profile_free(profile *p);
/* Adds what `from` has, and takes its segments. New entries keep their order, so the result has the very ids that one
 * read of both inputs would give. */
profile_ids profile_merge(profile *into, profile *from);
void profile_ids_free(profile_ids *ids);

/* Takes over the text, which may be NULL. */
void profile_add_notice(profile *p, const char *code, char *text);

/* These add the entry if it is new. Text is repaired first. */
string_id profile_add_bytes(profile *p, const void *bytes, size_t length);
string_id profile_add_string(profile *p, const char *text);
function_id profile_add_function(profile *p, const profile_function *function);
function_id profile_copy_function(profile *into, const profile *from, function_id id);
/* do_action for do_action(init). Any other function is given back. */
function_id profile_without_argument(profile *p, function_id id);
frame_id profile_add_frame(profile *p, function_id function, uint32_t line);
stack_id profile_add_stack(profile *p, stack_id parent, frame_id frame);
/* A frame such as [php]. */
frame_id profile_add_marker(profile *p, const char *name);
operation_id profile_add_operation(profile *p, const profile_operation *operation);
/* The stack with the leaf "[kind] text", of kind SONDE_FUNCTION_OPERATION. For operation 0, the stack itself. */
stack_id profile_add_operation_leaf(profile *p, stack_id stack, operation_id operation);
/* The set `base` with these labels added or replaced; an empty value removes its key. */
labels_id profile_add_labels(profile *p, labels_id base, const profile_label *labels, size_t count);
/* The set with the label `host` of the segment, unless the application has set its own. */
labels_id profile_add_host(profile *p, labels_id labels, const profile_segment *segment);
/* The labels that have the same value in both sets. */
labels_id profile_common_labels(profile *p, labels_id one, labels_id other);

static inline const char *profile_string(const profile *p, string_id id)
{
	return p->strings.entries.items[id].bytes;
}

/* NULL for the empty one. */
static inline const char *profile_text(const profile *p, string_id id)
{
	return id ? profile_string(p, id) : NULL;
}

/* For people, who get a word where there is none. */
static inline const char *profile_shown(const profile *p, string_id id)
{
	return id ? profile_string(p, id) : "(none)";
}

static inline const profile_function *profile_function_at(const profile *p, function_id id)
{
	return p->functions.entries.items[id].bytes;
}

static inline const profile_frame *profile_frame_at(const profile *p, frame_id id)
{
	return p->frames.entries.items[id].bytes;
}

static inline const profile_operation *profile_operation_at(const profile *p, operation_id id)
{
	return p->operations.entries.items[id].bytes;
}

static inline const char *profile_function_name(const profile *p, function_id id)
{
	return profile_string(p, profile_function_at(p, id)->name);
}

static inline const char *profile_plain_name(const profile *p, const profile_function *function)
{
	return profile_string(p, function->plain_name ? function->plain_name : function->name);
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

static inline uint32_t profile_process_count(const profile *p)
{
	return p->segments.count ? p->segments.items[p->segments.count - 1]->process + 1 : 0;
}

/* Tells a process from all others, in any profile. */
uint64_t profile_process_key(const uint8_t process_id[SONDE_ID_SIZE]);
/* Gives a stack's frames, root first, and returns how many. */
size_t profile_stack_frames(const profile *p, stack_id id, frame_id frames[SONDE_DEPTH_MAX]);
profile_order profile_order_stacks(const profile *p);
void profile_order_free(profile_order *order);
bool profile_has_label(const profile *p, labels_id set, profile_label label);
/* The value, or 0. */
string_id profile_label_value(const profile *p, labels_id labels, const char *key);
/* The value, or "". */
const char *profile_meta(const profile *p, const profile_segment *segment, const char *key);
/* A recording that does not list its probes had all on. */
bool profile_has_probe(const profile *p, const profile_segment *segment, const char *probe);
bool profile_meta_has_probe(const profile *p, labels_id meta, const char *probe);
/* A counter's sum in the summary, such as "dropped.samples". */
int64_t profile_counter_total(const profile *p, const char *name);

static inline int64_t profile_total(const profile *p, profile_type type)
{
	return measure_sum(types[type].measure, p->summary.sums);
}

static inline int64_t profile_samples(const profile *p, measure what)
{
	return measure_sum(what, p->summary.observations);
}

static inline time_weights profile_weights(const profile *p, measure what)
{
	time_weights sum = {0};
	for (unsigned kind = 0; kind < KINDS; kind++) {
		if (kind_is_in(kind, what.kinds)) {
			weights_add(&sum, &p->summary.weights[kind]);
		}
	}
	return sum;
}

/* The number to judge chance by. For time, see weights_samples. */
static inline int64_t profile_effective_samples(const profile *p, measure what)
{
	time_weights sum = profile_weights(p, what);
	return what.kinds & TIME_KINDS ? weights_samples(&sum) : profile_samples(p, what);
}

static inline double profile_thinning(const profile *p, measure what)
{
	double sum = 0;
	for (unsigned kind = 0; kind < KINDS; kind++) {
		sum += kind_is_in(kind, what.kinds) && !what.value ? (double) p->summary.thinning[kind] : 0;
	}
	return sum;
}

static inline void time_span_include(time_span *span, int64_t first, int64_t last)
{
	bool empty = !span->first && !span->last;
	span->first = empty || first < span->first ? first : span->first;
	span->last = empty || last > span->last ? last : span->last;
}

static inline void time_span_merge(time_span *into, time_span from)
{
	if (from.first || from.last) {
		time_span_include(into, from.first, from.last);
	}
}

#endif
