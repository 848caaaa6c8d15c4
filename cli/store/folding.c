#include "store/folding.h"

#include <string.h>

#include "util/text.h"

#define RARE_VALUES_MIN 20
#define RARE_VALUES_AT_ROOT_MIN 40 /* where an application has the most routes */
#define ALWAYS_RARE 3 /* requests */
#define RARE_OVER_MEDIAN 4
/* No application has this many routes at one position. With fewer values, each must be seen the less often. */
#define VALUES_BEYOND_ROUTES 200
#define VALUES_PER_SIGHTING 4

typedef struct {
	string_id recorded;
	int64_t count;
	buffer done; /* its name, as far as it has been decided */
	const char *rest; /* of the recorded name, from the component in question on */
	uint32_t position, value; /* ids of where that component stands, and of the position with its text */
} path;

typedef ARRAY(path) paths;

typedef struct {
	ARRAY(int64_t) counts; /* of its values */
	bool at_root;
	int64_t rare; /* the most requests that a value may have to be folded; 0 if none is */
} position;

static size_t component_length(const char *at)
{
	return strcspn(at, "/?");
}

/* Where the path begins in "GET /cart" or "/cart", or NULL. */
static const char *path_of(const char *name)
{
	const char *at = name + strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
	at += at > name && *at == ' ';
	return *at == '/' && (at == name || at[-1] == ' ') ? at : NULL;
}

/* A script's name and a placeholder were spelled by the code. */
static bool may_be_data(const char *at)
{
	size_t length = component_length(at), suffix = strlen(".php");
	return length && *at != '{' && !(length > suffix && memcmp(at + length - suffix, ".php", suffix) == 0);
}

static void judge(position *of)
{
	size_t values = of->counts.count, least = of->at_root ? RARE_VALUES_AT_ROOT_MIN : RARE_VALUES_MIN;
	if (values < least) {
		return;
	}
	ARRAY_SORT(of->counts, compare_int64);
	int64_t bar = RARE_OVER_MEDIAN * of->counts.items[values / 2];
	bar = values < VALUES_BEYOND_ROUTES ? MIN(bar, (int64_t) values / VALUES_PER_SIGHTING) : bar;
	bar = MAX(bar, ALWAYS_RARE);
	of->rare = of->counts.items[least - 1] <= bar ? bar : 0;
}

/* A position is what stands before it, and the number of components after it. */
static void locate(path *of, intern_table *positions, intern_table *values)
{
	size_t after = 0;
	for (const char *at = of->rest; *at && *at != '?'; at++) {
		after += *at == '/';
	}
	buffer key = {0};
	buffer_printf(&key, "%zu %s", after, of->done.data);
	of->position = intern_add(positions, key.data, key.length);
	buffer_add(&key, of->rest, component_length(of->rest));
	of->value = intern_add(values, key.data, key.length);
	buffer_free(&key);
}

/* Decides the next component of each path. */
static void advance(path *first, const path *end)
{
	intern_table position_ids = {0}, value_ids = {0};
	size_t count = (size_t) (end - first);
	int64_t *sightings = memory_alloc(count, sizeof(*sightings)); /* by value */
	position *positions = memory_alloc(count, sizeof(*positions));
	map listed = {0};
	for (path *each = first; each < end; each++) {
		locate(each, &position_ids, &value_ids);
		sightings[each->value] += each->count;
		positions[each->position].at_root = !strchr(each->done.data, '/')[1];
	}
	for (const path *each = first; each < end; each++) {
		if (may_be_data(each->rest) && !(*map_at(&listed, each->value))++) {
			ARRAY_PUSH(positions[each->position].counts, sightings[each->value]);
		}
	}
	for (size_t i = 0; i < count; i++) {
		judge(&positions[i]);
		ARRAY_FREE(positions[i].counts);
	}
	for (path *each = first; each < end; each++) {
		size_t length = component_length(each->rest);
		if (may_be_data(each->rest) && sightings[each->value] <= positions[each->position].rare) {
			buffer_add_text(&each->done, FOLDING_WILDCARD);
		} else {
			buffer_add(&each->done, each->rest, length);
		}
		each->rest += length;
	}
	map_free(&listed);
	free(positions);
	free(sightings);
	intern_free(&value_ids);
	intern_free(&position_ids);
}

/* By a recorded name: the new one, where they differ. */
static map choose_names(profile *p, const requests *seen)
{
	paths open = {0};
	ARRAY_EACH (each, seen->endpoints) {
		const char *name = profile_string(p, each->name), *start = each->served ? path_of(name) : NULL;
		if (start) {
			path added = {each->name, each->count, .rest = start};
			buffer_add(&added.done, name, (size_t) (start - name));
			ARRAY_PUSH(open, added);
		}
	}
	map names = {0};
	while (open.count) {
		size_t kept = 0;
		ARRAY_EACH (each, open) {
			if (*each->rest == '/') {
				buffer_add_byte(&each->done, *each->rest++);
				open.items[kept++] = *each;
				continue;
			}
			buffer_add_text(&each->done, each->rest);
			string_id name = profile_add_string(p, each->done.data);
			if (name != each->recorded) {
				*map_at(&names, each->recorded) = name;
			}
			buffer_free(&each->done);
		}
		open.count = kept;
		if (kept) {
			advance(open.items, open.items + kept);
		}
	}
	ARRAY_FREE(open);
	return names;
}

static uint32_t *same_ids(size_t count)
{
	uint32_t *ids = memory_alloc(count, sizeof(*ids));
	for (uint32_t id = 0; id < count; id++) {
		ids[id] = id;
	}
	return ids;
}

static profile_ids renaming(profile *p, map *names)
{
	string_id key = profile_add_string(p, "endpoint");
	size_t label_sets = p->label_sets.entries.count;
	profile_ids ids = {same_ids(p->strings.entries.count), same_ids(profile_function_count(p)),
		same_ids(p->frames.entries.count), same_ids(p->stacks.count), same_ids(label_sets),
		same_ids(p->operations.entries.count)};
	const map_entry *name;
	for (size_t at = 0; (name = map_next(names, &at));) {
		ids.strings[name->key] = (string_id) name->value;
	}
	for (labels_id id = 0; id < label_sets; id++) {
		profile_label label = {key, (string_id) map_get(names, profile_label_value(p, id, "endpoint"))};
		ids.labels[id] = profile_add_labels(p, id, &label, label.value != 0);
	}
	return ids;
}

aggregate *folding_apply(aggregate *of)
{
	profile *p = of->p;
	map names = choose_names(p, &of->requests);
	if (!names.count) {
		return of;
	}
	/* A merge into nothing renames every part, and adds up those that have become one. */
	profile_ids ids = renaming(p, &names);
	aggregate *folded = aggregate_new(&of->shape);
	profile_free(folded->p);
	folded->p = p;
	of->p = NULL;
	aggregate_merge(folded, of, &ids);
	profile_ids_free(&ids);
	requests_finish(&folded->requests);
	timelines_finish(&folded->timelines);
	folded->folded = names;
	return folded;
}

bool folding_matches(const char *name, const char *recorded)
{
	while (*name) {
		if (text_starts_with(name, FOLDING_WILDCARD) && !text_starts_with(recorded, FOLDING_WILDCARD)) {
			if (!may_be_data(recorded)) {
				return false;
			}
			name += strlen(FOLDING_WILDCARD);
			recorded += component_length(recorded);
		} else if (*name++ != *recorded++) {
			return false;
		}
	}
	return !*recorded;
}
