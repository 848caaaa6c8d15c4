#include "analysis/coverage.h"

static bool is_on(const profile *p, labels_id meta, const char *probe, map *verdicts)
{
	uint64_t *verdict = map_at(verdicts, meta);
	*verdict = *verdict ? *verdict : 1U + profile_meta_has_probe(p, meta, probe);
	return *verdict == 2;
}

coverage coverage_new(const aggregate *of, const char *probe)
{
	coverage seen = {.all = true};
	map verdicts = {0};
	ARRAY_EACH (segment, of->p->segments) {
		if ((*segment)->used) {
			bool on = is_on(of->p, (*segment)->meta, probe, &verdicts);
			seen.some |= on;
			seen.all &= on;
		}
	}
	seen.some |= seen.all;
	ARRAY_EACH (each, of->totals) {
		if (each->key.kind == KIND_REQUEST &&
			is_on(of->p, cells_detail(&of->totals, each->key.detail)->meta, probe, &verdicts)) {
			seen.served += each->values[0];
			seen.scripts += each->values[1];
			*map_at(&seen.by_endpoint, profile_label_value(of->p, each->key.labels, "endpoint")) +=
				(uint64_t) (each->values[0] + each->values[1]);
		}
	}
	map_free(&verdicts);
	return seen;
}

void coverage_free(coverage *of)
{
	map_free(&of->by_endpoint);
}
