#include "store/profile.h"

#include <string.h>
#include <xxhash.h>

#include "util/message.h"
#include "util/text.h"

profile *profile_new(void)
{
	profile *p = memory_alloc(1, sizeof(*p));
	profile_add_string(p, "");
	profile_add_function(p, &(profile_function){0});
	profile_add_frame(p, 0, 0);
	ARRAY_PUSH(p->stacks, (profile_stack){0});
	intern_add(&p->label_sets, NULL, 0);
	profile_add_operation(p, &(profile_operation){.kind = SONDE_OPERATION_KINDS});
	return p;
}

void profile_free(profile *p)
{
	if (!p) {
		return;
	}
	intern_free(&p->strings);
	intern_free(&p->functions);
	intern_free(&p->frames);
	intern_free(&p->label_sets);
	intern_free(&p->operations);
	intern_free(&p->recorded_names);
	ARRAY_FREE(p->stacks);
	map_free(&p->operation_leaves);
	map_free(&p->children);
	map_free(&p->hosted_labels);
	ARRAY_FREE(p->identities);
	for (size_t i = 0; i < p->segments.count; i++) {
		free(p->segments.items[i]);
	}
	ARRAY_FREE(p->segments);
	ranking_free(&p->summary.counters);
	ranking_free(&p->summary.problems);
	ARRAY_FREE(p->summary.notices);
	free(p);
}

void profile_add_notice(profile *p, const char *code, char *text)
{
	if (text) {
		ARRAY_PUSH(p->summary.notices, (profile_notice){code, profile_add_string(p, text)});
	}
	free(text);
}

string_id profile_add_bytes(profile *p, const void *bytes, size_t length)
{
	buffer text = {0};
	text_add_repaired(&text, bytes, length);
	string_id id = intern_add(&p->strings, text.data, text.length);
	buffer_free(&text);
	return id;
}

string_id profile_add_string(profile *p, const char *text)
{
	return profile_add_bytes(p, text, strlen(text));
}

function_id profile_add_function(profile *p, const profile_function *function)
{
	return intern_add(&p->functions, function, sizeof(*function));
}

function_id profile_without_argument(profile *p, function_id id)
{
	profile_function plain = *profile_function_at(p, id);
	if (!plain.plain_name || plain.compiled_file) {
		return id;
	}
	const char *short_name = profile_string(p, plain.short_name);
	plain.short_name = profile_add_bytes(p, short_name, strcspn(short_name, "("));
	plain.name = plain.plain_name;
	plain.plain_name = 0;
	return profile_add_function(p, &plain);
}

frame_id profile_add_frame(profile *p, function_id function, uint32_t line)
{
	return intern_add(&p->frames, &(profile_frame){function, line}, sizeof(profile_frame));
}

frame_id profile_add_marker(profile *p, const char *name)
{
	string_id text = profile_add_string(p, name);
	profile_function marker = {.name = text, .short_name = text, .kind = SONDE_FUNCTION_MARKER};
	return profile_add_frame(p, profile_add_function(p, &marker), 0);
}

static stack_id new_stack(profile *p, stack_id parent, frame_id frame)
{
	if (p->stacks.count == UINT32_MAX) {
		message_die("the recordings hold over 4 billion different stacks; read a part of them");
	}
	ARRAY_PUSH(p->stacks, (profile_stack){.parent = parent, .frame = frame});
	return (stack_id) p->stacks.count - 1;
}

stack_id profile_add_stack(profile *p, stack_id parent, frame_id frame)
{
	stack_id child = p->stacks.items[parent].first_child;
	if (!child) {
		child = new_stack(p, parent, frame);
		p->stacks.items[parent].first_child = child;
	}
	if (p->stacks.items[child].frame == frame) {
		return child;
	}
	uint64_t *sibling = map_at(&p->children, MAP_KEY(parent, frame));
	if (!*sibling) {
		*sibling = new_stack(p, parent, frame);
	}
	return (stack_id) *sibling;
}

operation_id profile_add_operation(profile *p, const profile_operation *operation)
{
	return intern_add(&p->operations, operation, sizeof(*operation));
}

static stack_id with_leaf(profile *p, stack_id stack, const profile_operation *operation)
{
	frame_id frames[SONDE_DEPTH_MAX];
	if (profile_stack_frames(p, stack, frames) == SONDE_DEPTH_MAX) {
		return stack;
	}
	char *text =
		memory_printf("[%s] %s", sonde_operation_kind_name(operation->kind), profile_string(p, operation->text));
	string_id name = profile_add_string(p, text);
	free(text);
	profile_function leaf = {.name = name, .short_name = name, .kind = SONDE_FUNCTION_OPERATION};
	return profile_add_stack(p, stack, profile_add_frame(p, profile_add_function(p, &leaf), 0));
}

stack_id profile_add_operation_leaf(profile *p, stack_id stack, operation_id operation)
{
	if (!operation) {
		return stack;
	}
	uint64_t *known = map_at(&p->operation_leaves, MAP_KEY(stack, operation));
	*known = *known ? *known : with_leaf(p, stack, profile_operation_at(p, operation));
	return (stack_id) *known;
}

/* Keeps the set sorted by key, so that equal sets are equal bytes. Returns the new count. */
static size_t set_label(profile_label *set, size_t count, profile_label label)
{
	size_t at = 0;
	while (at < count && set[at].key < label.key) {
		at++;
	}
	size_t replaced = at < count && set[at].key == label.key, added = label.key && label.value;
	memmove(set + at + added, set + at + replaced, (count - at - replaced) * sizeof(*set));
	if (added) {
		set[at] = label;
	}
	return count - replaced + added;
}

labels_id profile_add_labels(profile *p, labels_id base, const profile_label *labels, size_t count)
{
	if (!count) {
		return base;
	}
	profile_labels old = profile_labels_at(p, base);
	profile_label *set = memory_resize(NULL, old.count + count, sizeof(*set));
	memcpy(set, old.items, old.count * sizeof(*set));
	size_t size = old.count;
	for (size_t i = 0; i < count; i++) {
		size = set_label(set, size, labels[i]);
	}
	labels_id id = intern_add(&p->label_sets, set, size * sizeof(*set));
	free(set);
	return id;
}

labels_id profile_add_host(profile *p, labels_id labels, const profile_segment *segment)
{
	uint64_t *known = map_at(&p->hosted_labels, MAP_KEY(segment->meta, labels));
	if (!*known) {
		profile_label host = {profile_add_string(p, "host"), profile_label_value(p, segment->meta, "host")};
		*known = 1 + (uint64_t) profile_add_labels(p, labels, &host, !profile_label_value(p, labels, "host"));
	}
	return (labels_id) (*known - 1);
}

bool profile_has_label(const profile *p, labels_id set, profile_label label)
{
	profile_labels labels = profile_labels_at(p, set);
	ARRAY_EACH (each, labels) {
		if (each->key == label.key) {
			return each->value == label.value;
		}
	}
	return false;
}

labels_id profile_common_labels(profile *p, labels_id one, labels_id other)
{
	ARRAY(profile_label) removed = {0};
	profile_labels labels = profile_labels_at(p, one == other ? 0 : one);
	ARRAY_EACH (each, labels) {
		if (!profile_has_label(p, other, *each)) {
			ARRAY_PUSH(removed, (profile_label){.key = each->key});
		}
	}
	labels_id common = profile_add_labels(p, one, removed.items, removed.count);
	ARRAY_FREE(removed);
	return common;
}

uint64_t profile_process_key(const uint8_t process_id[SONDE_ID_SIZE])
{
	return XXH3_64bits(process_id, SONDE_ID_SIZE);
}

size_t profile_stack_frames(const profile *p, stack_id id, frame_id frames[SONDE_DEPTH_MAX])
{
	size_t first = SONDE_DEPTH_MAX;
	for (; id && first; id = p->stacks.items[id].parent) {
		frames[--first] = p->stacks.items[id].frame;
	}
	memmove(frames, frames + first, (SONDE_DEPTH_MAX - first) * sizeof(*frames));
	return SONDE_DEPTH_MAX - first;
}

profile_order profile_order_stacks(const profile *p)
{
	size_t count = p->stacks.count;
	uint32_t *ranks = memory_alloc(count, sizeof(*ranks));
	/* Holds a stack's number of descendants until it has its rank, and then how many of them have theirs. */
	uint32_t *below = memory_alloc(count, sizeof(*below));
	for (stack_id stack = (stack_id) count - 1; stack > 0; stack--) {
		below[profile_stack_parent(p, stack)] += below[stack] + 1;
	}
	below[0] = 0;
	for (stack_id stack = 1; stack < count; stack++) {
		stack_id parent = profile_stack_parent(p, stack);
		ranks[stack] = ranks[parent] + below[parent] + 1;
		below[parent] += below[stack] + 1;
		below[stack] = 0;
	}
	for (stack_id stack = 0; stack < count; stack++) {
		below[ranks[stack]] = stack;
	}
	return (profile_order){ranks, below, count};
}

void profile_order_free(profile_order *order)
{
	free(order->ranks);
	free(order->stacks);
}

string_id profile_label_value(const profile *p, labels_id labels, const char *key)
{
	profile_labels set = profile_labels_at(p, labels);
	for (size_t i = 0; i < set.count; i++) {
		if (strcmp(profile_string(p, set.items[i].key), key) == 0) {
			return set.items[i].value;
		}
	}
	return 0;
}

const char *profile_meta(const profile *p, const profile_segment *segment, const char *key)
{
	return profile_string(p, profile_label_value(p, segment->meta, key));
}

bool profile_has_probe(const profile *p, const profile_segment *segment, const char *probe)
{
	return profile_meta_has_probe(p, segment->meta, probe);
}

bool profile_meta_has_probe(const profile *p, labels_id meta, const char *probe)
{
	const char *probes = profile_string(p, profile_label_value(p, meta, "probes"));
	char *list = memory_printf(",%s,", probes), *item = memory_printf(",%s,", probe);
	bool found = !*probes || strstr(list, item);
	free(list);
	free(item);
	return found;
}

int64_t profile_counter_total(const profile *p, const char *name)
{
	ARRAY_EACH (counter, p->summary.counters.rows) {
		if (strcmp(profile_string(p, (string_id) counter->key), name) == 0) {
			return counter->self;
		}
	}
	return 0;
}
