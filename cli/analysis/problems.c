#include "analysis/problems.h"

#include "util/text.h"
#include "util/units.h"

#define WIDTH_MAX 400

char **problems_describe(profile *p)
{
	ranking_sort_by_self(&p->summary.problems);
	const __typeof__(p->summary.problems.rows) all = p->summary.problems.rows;
	char **sentences = memory_alloc(PROBLEMS_SHOWN + 2, sizeof(*sentences));
	for (size_t i = 0; i < all.count && i < PROBLEMS_SHOWN; i++) {
		int64_t processes = all.items[i].self;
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
	return sentences;
}
