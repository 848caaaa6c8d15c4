/* Says where a read rests on history, and what that could not give. */
#include "read/blend.h"

static const char *step_name(int64_t step)
{
	static const char *const names[HISTORY_LEVELS] = {"a minute", "ten minutes", "an hour", "six hours", "a day"};
	int level = 0;
	while (history_step(level) < step) {
		level++;
	}
	return names[level];
}

static char *describe_sums(const blend *of, const filter *only, const profile *p)
{
	bool thinned = false, sifted = only->focus.count || only->ignore.count;
	for (unsigned kind = 0; kind < KINDS; kind++) {
		thinned |= p->summary.thinning[kind] > 0;
	}
	return memory_printf("From %s to %s this rests on history, which is coarser: it has steps of %s, and percentiles "
						 "within 1%%. %s%s",
		units_time(of->summed.first).text, units_time(of->summed.last).text, step_name(of->grain),
		!thinned     ? "Totals and counts are exact."
			: sifted ? "Rare stacks were thinned at random, so totals of some stacks are estimates."
					 : "Rare stacks were thinned at random; totals and counts are exact.",
		of->lags ? " What has not been archived yet is left out; a range under half an hour has it." : "");
}

static char *describe_excess(const blend *of, const filter *only)
{
	bool early = of->summed.first < only->since, late = only->until && of->summed.last >= only->until;
	buffer text = {0};
	if (early) {
		buffer_printf(&text, "begins at %s", units_time(of->summed.first).text);
	}
	if (late) {
		buffer_printf(&text, "%sends at %s", early ? " and " : "", units_time(of->summed.last).text);
	}
	char *sentence = text.length
		? memory_printf("History cannot cut its steps, so the range is wider than asked: it %s.", text.data)
		: NULL;
	buffer_free(&text);
	return sentence;
}

static char *describe_search(const blend *of, const filter *only)
{
	char *options = filter_describe_requests(only);
	char *sentence = memory_printf(
		"%s cannot apply to the sums in history. From %s to %s, this has only %s%s request%s that history kept whole "
		"(it keeps each endpoint's slowest, and some failed and ordinary ones), so counts and totals are too low.",
		*options ? options : "A timeline", units_time(of->searched.first).text, units_time(of->searched.last).text,
		of->lacks_requests ? "the first " : "", units_count((int64_t) of->kept_requests).text,
		units_plural((int64_t) of->kept_requests));
	free(options);
	return sentence;
}

void blend_tell(const blend *of, const filter *only, profile *p)
{
	p->summary.grain = MAX(p->summary.grain, of->grain);
	if (of->grain) {
		profile_add_notice(p, NOTICE_HISTORY, describe_sums(of, only, p));
		profile_add_notice(p, "history_range", describe_excess(of, only));
	}
	if (of->searched.last) {
		profile_add_notice(p, NOTICE_FILTER, describe_search(of, only));
	}
	if (of->lacks_heaps) {
		profile_add_notice(p, "history_heaps",
			memory_strdup("Of the heaps in history, only some are included: those that died, and the largest. Totals "
						  "of heaps are too low."));
	}
	if (of->forgotten) {
		profile_add_notice(p, "history_forgotten",
			memory_printf("History has forgotten what was before %s, to keep within its age and its size.",
				units_time(of->forgotten).text));
	}
	if (of->damaged.last && !of->damaged.first) {
		profile_add_notice(p, "history_damaged",
			memory_printf(
				"History was damaged, so totals before %s may be too low.", units_time(of->damaged.last).text));
	} else if (of->damaged.last) {
		profile_add_notice(p, "history_damaged",
			memory_printf("History is damaged between %s and %s, so totals there may be too low.",
				units_time(of->damaged.first).text, units_time(of->damaged.last).text));
	}
	ARRAY_EACH (problem, of->problems) {
		profile_add_notice(p, "history_damaged", memory_strdup(*problem));
	}
}
