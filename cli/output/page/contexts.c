#include "output/page/contexts.h"

#include <string.h>

#define CONTEXTS_MAX 4000
#define VALUES_MAX 500
/* Endpoints matter most, so other labels are cut until they have this many times fewer values. */
#define ENDPOINT_FAVOUR 8

typedef struct {
	profile_label label;
	double weight;
} weighed_label;

void contexts_weigh(page_contexts *contexts, labels_id labels, double weight)
{
	*ARRAY_AT(contexts->weights, labels) += weight;
}

static int compare_labels(const void *left, const void *right)
{
	const weighed_label *a = left;
	const weighed_label *b = right;
	if (a->label.key != b->label.key) {
		return COMPARE(a->label.key, b->label.key);
	}
	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->label.value, b->label.value);
}

static void place_values(page_contexts *contexts)
{
	ARRAY(weighed_label) all = {0};
	for (labels_id id = 0; id < contexts->weights.count; id++) {
		profile_labels labels = profile_labels_at(contexts->names, id);
		for (size_t i = 0; contexts->weights.items[id] > 0 && i < labels.count; i++) {
			uint64_t *index = map_at(&contexts->places, MAP_KEY(labels.items[i].key, labels.items[i].value));
			*index = *index ? *index : all.count + 1;
			weighed_label *entry = ARRAY_AT(all, *index - 1);
			*entry = (weighed_label){labels.items[i], entry->weight + contexts->weights.items[id]};
		}
	}
	ARRAY_SORT(all, compare_labels);
	for (size_t i = 0; i < all.count; i++) {
		profile_label label = all.items[i].label;
		if (i == 0 || label.key != all.items[i - 1].label.key) {
			ARRAY_PUSH(contexts->keys, (page_label_key){.key = label.key});
		}
		page_label_key *key = &contexts->keys.items[contexts->keys.count - 1];
		key->values++;
		key->kept += key->kept < VALUES_MAX;
		*map_at(&contexts->places, MAP_KEY(label.key, label.value)) = MAP_KEY(contexts->keys.count - 1, key->values);
	}
	ARRAY_FREE(all);
}

static size_t crowding(const page_contexts *contexts, const page_label_key *key)
{
	return key->kept * (strcmp(profile_string(contexts->names, key->key), "endpoint") == 0 ? 1 : ENDPOINT_FAVOUR);
}

/* Halves the values of the most crowded keys. Returns false if none is left. */
static bool keep_fewer(page_contexts *contexts)
{
	size_t most = 0;
	for (size_t i = 0; i < contexts->keys.count; i++) {
		size_t own = crowding(contexts, &contexts->keys.items[i]);
		most = own > most ? own : most;
	}
	for (size_t i = 0; i < contexts->keys.count; i++) {
		if (crowding(contexts, &contexts->keys.items[i]) > most / 2) {
			contexts->keys.items[i].kept /= 2;
		}
	}
	return most > 0;
}

static bool contexts_fit(page_contexts *contexts)
{
	for (labels_id id = 0; id < contexts->weights.count; id++) {
		if (contexts->weights.items[id] > 0 && contexts_id(contexts, id) >= CONTEXTS_MAX) {
			return false;
		}
	}
	return true;
}

void contexts_choose(page_contexts *contexts)
{
	place_values(contexts);
	while (!contexts_fit(contexts) && keep_fewer(contexts)) {
		ARRAY_FREE(contexts->ids);
		intern_free(&contexts->sets);
	}
}

static bool is_kept(const page_contexts *contexts, profile_label label)
{
	uint64_t place = map_get(&contexts->places, MAP_KEY(label.key, label.value));
	return place != 0 && KEY_LOW(place) <= contexts->keys.items[KEY_HIGH(place)].kept;
}

bool contexts_keep(const page_contexts *contexts, const char *key, const char *value)
{
	return is_kept(contexts,
		(profile_label){profile_add_string(contexts->names, key), profile_add_string(contexts->names, value)});
}

uint32_t contexts_id(page_contexts *contexts, labels_id labels)
{
	uint32_t *id = ARRAY_AT(contexts->ids, labels);
	if (*id == 0) {
		string_id other = profile_add_string(contexts->names, CONTEXTS_OTHER);
		profile_labels all = profile_labels_at(contexts->names, labels);
		buffer set = {0};
		for (size_t i = 0; i < all.count; i++) {
			profile_label label = all.items[i];
			label.value = is_kept(contexts, label) ? label.value : other;
			buffer_add(&set, &label, sizeof(label));
		}
		*id = intern_add(&contexts->sets, buffer_text(&set), set.length) + 1;
		buffer_free(&set);
	}
	return *id - 1;
}

void contexts_write(const page_contexts *contexts, page *to)
{
	const profile *names = contexts->names;
	json_t *list = json_array();
	ARRAY_EACH (set, contexts->sets.entries) {
		json_t *pairs = json_array();
		const profile_label *labels = set->bytes;
		for (size_t i = 0; i < set->length / sizeof(*labels); i++) {
			json_array_append_new(
				pairs, json_pack("[ss]", profile_string(names, labels[i].key), profile_string(names, labels[i].value)));
		}
		json_array_append_new(list, pairs);
	}
	page_set(to, "contexts", list);

	for (size_t i = 0; i < contexts->keys.count; i++) {
		const page_label_key *key = &contexts->keys.items[i];
		if (key->kept < key->values) {
			page_note(to, "The label %s keeps its %zu heaviest values. The rest are merged as [other].",
				profile_string(names, key->key), key->kept);
		}
	}
}

void contexts_free(page_contexts *contexts)
{
	ARRAY_FREE(contexts->weights);
	ARRAY_FREE(contexts->keys);
	ARRAY_FREE(contexts->ids);
	map_free(&contexts->places);
	intern_free(&contexts->sets);
}
