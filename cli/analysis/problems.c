#include "analysis/problems.h"

#include "util/text.h"
#include "util/units.h"

#define WIDTH_MAX 400

void problems_count(profile *p, size_t first)
{
	map said = {0};
	for (size_t i = first; i < p->segments.count; i++) {
		profile_labels meta = profile_labels_at(p, p->segments.items[i]->meta);
		for (const profile_label *entry = meta.items; entry < meta.items + meta.count; entry++) {
			if (text_starts_with(profile_string(p, entry->key), SONDE_META_PROBLEM) &&
				!(*map_at(&said, entry->value))++) {
				++*map_at(&p->summary.problems, entry->value);
			}
		}
	}
	map_free(&said);
}

static int most_common_first(const void *left, const void *right)
{
	const map_entry *a = left, *b = right;
	return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->key, b->key);
}

char **problems_describe(const profile *p)
{
	ARRAY(map_entry) all = {0};
	map problems = p->summary.problems;
	const map_entry *entry;
	for (size_t at = 0; (entry = map_next(&problems, &at));) {
		ARRAY_PUSH(all, *entry);
	}
	ARRAY_SORT(all, most_common_first);

	char **sentences = memory_alloc(PROBLEMS_SHOWN + 2, sizeof(*sentences));
	for (size_t i = 0; i < all.count && i < PROBLEMS_SHOWN; i++) {
		int64_t processes = (int64_t) all.items[i].value;
		buffer text = {0};
		buffer_printf(
			&text, "Sonde had a problem in %s process%s: ", units_count(processes).text, processes == 1 ? "" : "es");
		text_add_fitted(&text, profile_string(p, (string_id) all.items[i].key), WIDTH_MAX);
		sentences[i] = text.data;
	}
	if (all.count > PROBLEMS_SHOWN) {
		int64_t rest = (int64_t) all.count - PROBLEMS_SHOWN;
		sentences[PROBLEMS_SHOWN] =
			memory_printf("Sonde had %s more problem%s.", units_count(rest).text, units_plural(rest));
	}
	ARRAY_FREE(all);
	return sentences;
}
