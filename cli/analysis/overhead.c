#include "analysis/overhead.h"

#include <string.h>

#include "util/buffer.h"

/* Of CPU time, in microseconds. The hooks are estimated from the timer's signals, which come at 100 Hz under load too.
 * So many give a share of 0.5% a deviation of 0.13 points. */
#define BASE_ENOUGH (30 * NS_PER_SECOND / NS_PER_US)

void overhead_add(overhead *to, const overhead *added)
{
	for (self_cost part = 0; part < SELF_COSTS; part++) {
		sum_add(&to->times[part], added->times[part]);
	}
	sum_add(&to->base_without_hooks, added->base_without_hooks);
}

overhead overhead_of(const profile *p)
{
	overhead sum = {0};
	ARRAY_EACH (each, p->segments) {
		const profile_segment *segment = *each;
		if (segment->used || !p->summary.narrowed) {
			overhead own = {0};
			memcpy(own.times, segment->self_costs, sizeof(own.times));
			bool by_signal = strcmp(profile_meta(p, segment, "trigger"), "signal") == 0;
			own.base_without_hooks = by_signal ? 0 : own.times[SELF_COST_BASE];
			overhead_add(&sum, &own);
		}
	}
	return sum;
}

bool overhead_has(const overhead *of, self_cost part)
{
	return of->times[part] || of->times[SELF_COST_BASE] > (part == SELF_COST_HOOKS ? of->base_without_hooks : 0);
}

bool overhead_tells(const overhead *of)
{
	return of->times[SELF_COST_BASE] >= BASE_ENOUGH;
}

static double share_of(const overhead *of, self_cost part)
{
	return (double) of->times[part] / (double) MAX(of->times[SELF_COST_BASE], 1);
}

double overhead_share(const overhead *of)
{
	return share_of(of, SELF_COST_THREADS) + share_of(of, SELF_COST_SIGNAL) + share_of(of, SELF_COST_HOOKS);
}

char *overhead_describe(const overhead *of)
{
	if (!overhead_tells(of)) {
		return NULL;
	}
	buffer text = {0};
	buffer_printf(&text, "%s%.2f%% of the processes' CPU time: threads %.2f%%, signal %.2f%%, hooks ",
		of->base_without_hooks ? "at least " : "", 100 * overhead_share(of), 100 * share_of(of, SELF_COST_THREADS),
		100 * share_of(of, SELF_COST_SIGNAL));
	if (overhead_has(of, SELF_COST_HOOKS)) {
		buffer_printf(
			&text, "%.2f%%%s", 100 * share_of(of, SELF_COST_HOOKS), of->base_without_hooks ? " (partly measured)" : "");
	} else {
		buffer_add_text(&text, "not measured");
	}
	return text.data;
}
