#include "output/page/waterfall.h"

/* The recording also cuts a run where no such pause is: at each chunk, and where its stack or labels change. */
#define PAUSE_MAX (10 * NS_PER_MS)
/* Times are rounded, so pieces that meet may seem to overlap by this much. */
#define ROUNDING (2 * NS_PER_US)

static int earliest_first(const void *left, const void *right)
{
	const timeline_run *a = left, *b = right;
	int order = COMPARE(a->start, b->start);
	order = order ? order : COMPARE(b->count, a->count);
	order = order ? order : COMPARE(a->end, b->end);
	return order ? order : COMPARE(MAP_KEY(a->operation, a->stack), MAP_KEY(b->operation, b->stack));
}

static int failed_and_longest_first(const void *left, const void *right)
{
	const timeline_run *a = left, *b = right;
	int order = COMPARE(b->errors > 0, a->errors > 0);
	order = order ? order : COMPARE(b->duration, a->duration);
	return order ? order : earliest_first(a, b);
}

/* Runs that overlap stay apart, until there are too many bars. */
static bool continues(const waterfall *of, const timeline_run *bar, const timeline_run *next)
{
	int64_t pause = next->start - bar->end;
	return pause <= of->gap && (pause >= -ROUNDING || of->gap > PAUSE_MAX);
}

/* A piece without calls is more time of its operation's last call, whichever line has spent it, and however late. */
static void join(waterfall *of)
{
	ARRAY_SORT(of->bars, earliest_first);
	map by_site = {0}, by_operation = {0}; /* the latest bar + 1 */
	size_t kept = 0;
	ARRAY_EACH (each, of->bars) {
		timeline_run next = *each;
		uint64_t *latest = map_at(&by_operation, next.operation);
		uint64_t *place = next.count ? map_at(&by_site, MAP_KEY(next.operation, next.stack)) : latest;
		timeline_run *bar = *place ? &of->bars.items[*place - 1] : NULL;
		if (bar && (!next.count || continues(of, bar, &next))) {
			bar->end = MAX(bar->end, next.end);
			bar->count += next.count;
			bar->duration += next.duration;
			sum_add(&bar->errors, next.errors);
		} else {
			of->bars.items[kept] = next;
			*place = ++kept;
		}
		*latest = *place;
	}
	of->bars.count = kept;
	map_free(&by_site);
	map_free(&by_operation);
}

waterfall waterfall_new(const timeline *of, const page_operations *all)
{
	waterfall made = {.gap = PAUSE_MAX};
	ARRAY_EACH (run, of->runs) {
		timeline_run bar = *run;
		bar.start = MAX(run->start - of->request.start, 0);
		bar.end = MAX(run->end - of->request.start, bar.start);
		bar.stack = (stack_id) map_get(&all->sites, run->stack);
		ARRAY_PUSH(made.bars, bar);
		made.queries +=
			profile_operation_at(all->data->p, run->operation)->kind == SONDE_OPERATION_SQL ? run->count : 0;
	}
	join(&made);
	return made;
}

void waterfall_fit(waterfall *of, int64_t duration, size_t limit, cells *used)
{
	size_t before = of->bars.count;
	while (of->bars.count > limit && of->gap < MAX(duration, 2 * PAUSE_MAX)) {
		of->gap *= 2;
		join(of);
	}
	of->joined = of->joined || of->bars.count < before;
	if (of->bars.count > limit) {
		ARRAY_SORT(of->bars, failed_and_longest_first);
		for (; of->bars.count > limit; of->bars.count--) {
			of->calls_left_out += of->bars.items[of->bars.count - 1].count;
		}
	}
	ARRAY_EACH (bar, of->bars) {
		ARRAY_PUSH(*used, (cell){{.stack = bar->stack}, {1}});
	}
}

json_t *waterfall_write(waterfall *of, const page_operations *all, page *to)
{
	ARRAY_SORT(of->bars, earliest_first);
	int64_t reached = 0;
	ARRAY_EACH (bar, of->bars) {
		page_number(to, bar->start / NS_PER_US - reached);
		reached = bar->start / NS_PER_US;
		page_number(to, bar->end / NS_PER_US - reached);
		page_number(to, page_operations_place(all, bar->operation));
		page_number(to, to->calls.nodes[bar->stack]);
		page_number(to, bar->count);
		page_number(to, bar->duration / NS_PER_US);
		page_number(to, bar->errors);
	}
	return json_pack("{sI sI sI sI}", "runCount", INT(of->bars.count), "queries", INT(of->queries), "bridgedPause",
		INT(of->joined ? of->gap : 0), "callsLeftOut", INT(of->calls_left_out));
}
