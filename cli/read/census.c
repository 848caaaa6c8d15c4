#include "read/census.h"

#include "util/text.h"

void census_conclude(census *of, profile *p)
{
	map counted = {0}, said = {0};
	ARRAY(string_id) problems = {0};
	labels_id known_meta = 0;
	ARRAY_EACH (each, *of) {
		p->summary.processes += each->has_data && !(*map_at(&counted, each->process))++;
		if (each->segment->meta != known_meta) {
			known_meta = each->segment->meta;
			problems.count = 0;
			profile_labels meta = profile_labels_at(p, known_meta);
			ARRAY_EACH (entry, meta) {
				if (text_starts_with(profile_string(p, entry->key), SONDE_META_PROBLEM)) {
					ARRAY_PUSH(problems, entry->value);
				}
			}
		}
		ARRAY_EACH (problem, problems) {
			if (!(*map_at(&said, each->process ^ map_mix(*problem)))++) {
				ranking_at(&p->summary.problems, *problem)->self++;
			}
		}
	}
	ARRAY_FREE(problems);
	map_free(&counted);
	map_free(&said);
	ARRAY_FREE(*of);
}
