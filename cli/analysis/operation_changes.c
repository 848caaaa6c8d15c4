#include "analysis/operation_changes.h"

#include "store/site.h"

/* A change of time that is a smaller share of the wall time is not worth a row. */
#define WALL_SHARE_MIN 0.01

static difference judge(estimate of, double risk)
{
	difference found = difference_of(of);
	found.real = difference_shows(found) && estimate_chance(of) < risk;
	return found;
}

/* The time of a call includes waiting for a CPU, which the side's total does not. */
static double stretch_of(const side *of)
{
	return 1 + (double) of->cpu_queue / (double) MAX(of->total, 1);
}

/* An operation may run on this machine or on another, so either speed excuses it. */
static bool outruns_clocks(const comparison *c, difference time, double wall)
{
	double factor = c->machine.factor, stretch = stretch_of(&c->sides[AFTER]) / stretch_of(&c->sides[BEFORE]);
	double low = time.before * fmin(1, factor) * fmin(1, stretch),
		   high = time.before * fmax(1, factor) * fmax(1, stretch);
	return (time.after > high * (1 + c->time_noise) || time.after * (1 + c->time_noise) < low) &&
		fabs(time.after - time.before) >= WALL_SHARE_MIN * wall;
}

static int largest_first(const void *left, const void *right)
{
	const operation_change *a = left, *b = right;
	int order = COMPARE(b->size, a->size);
	return order ? order : COMPARE(a->operation, b->operation);
}

operation_changes operation_changes_new(
	const comparison *c, const estimates *calls, const estimates *time, double risk, difference whole, double wall)
{
	operation_changes found = {0};
	risk /= (double) MAX(calls->met.count + time->met.count, 1);
	for (int pass = 0; pass < 2; pass++) {
		ARRAY_EACH (part, (pass ? time : calls)->met) {
			estimate counted = calls->parts[*part];
			if (pass && (counted.before > 0 || counted.after > 0)) {
				continue;
			}
			operation_change change = {
				&c->operations.items[*part], judge(counted, risk), .time = judge(time->parts[*part], risk)};
			change.time.real &= outruns_clocks(c, change.time, wall);
			/* A busy machine makes one that runs on its CPU wait for that, for any length of time. */
			change.time.real &= c->unevenness <= 0 || change.operation->awake <= 0 || change.calls.real ||
				difference_is_shared(change.time, whole);
			change.size = fabs(difference_excess(c->sides->type == TYPE_OPERATIONS ? change.calls : change.time));
			/* A comparison of counts knows nothing of the machine's speed, so time alone makes no row in it. */
			if (change.calls.real || (change.time.real && c->sides->type != TYPE_OPERATIONS)) {
				ARRAY_PUSH(found, change);
			}
		}
	}
	ARRAY_SORT(found, largest_first);
	return found;
}

difference operation_change_effect(const comparison *c, const operation_change *of)
{
	if (c->sides->type == TYPE_OPERATIONS) {
		return of->calls.real ? of->calls : (difference){0};
	}
	if (of->time.real) {
		return of->time;
	}
	/* Stalls hide its time, but not its calls. They are priced as on the side where they were cheaper. */
	double price = fmin(of->calls.before > 0 ? of->time.before / of->calls.before : INFINITY,
		of->calls.after > 0 ? of->time.after / of->calls.after : INFINITY);
	return (difference){price * of->calls.before, price * of->calls.after, price * of->calls.before,
		price * price * of->calls.variance, .real = true};
}

/* Adds the operation's calls on one side, by the frame that asks. */
static void add_askers(ranking *to, const comparison *c, const operation_change *of, scope over, int which)
{
	const operation_cost *cost = of->operation->costs[which];
	double total = scope_weight(over, true);
	ARRAY_EACH (group, over) {
		/* In millionths of a call per request. */
		double share = 1e6 * scope_share(over, group, which, total, true);
		for (size_t i = 0; cost && i < group->requests[which].count; i++) {
			ARRAY_EACH (item, *group->requests[which].items[i]) {
				if (item->operation == cost->id && !item->second) {
					ranking_row *row = ranking_at(to, map_get(&c->sides[which].operations.askers, item->stack));
					sum_add(&row->self, llround(fmin(share * (double) item->value, 1e18)));
				}
			}
		}
	}
}

static string_id shared_name(const comparison *c, int which, const ranking_row *asker)
{
	const profile *p = c->sides[which].p;
	return profile_add_string(c->names, site_short_name(p, profile_frame_at(p, (frame_id) asker->key)->function));
}

/* Lines move between releases, so the sides are set against each other by function. */
frame_id operation_change_asker(const comparison *c, const operation_change *of, scope over)
{
	int latest = operation_pair_latest(of->operation);
	ranking askers[SIDES] = {0}, gains = {0};
	for (int which = BEFORE; which < SIDES; which++) {
		add_askers(&askers[which], c, of, over, which);
		ARRAY_EACH (each, askers[which].rows) {
			sum_add(&ranking_at(&gains, shared_name(c, which, each))->self, which == AFTER ? each->self : -each->self);
		}
	}
	ranking_sort_by_self(&askers[latest]);
	frame_id best = of->operation->costs[latest]->asker;
	int64_t most = -1;
	ARRAY_EACH (each, askers[latest].rows) {
		int64_t gain = of->calls.real ? llabs(ranking_get(&gains, shared_name(c, latest, each)).self) : 0;
		best = gain > most ? (frame_id) each->key : best;
		most = MAX(most, gain);
	}
	ranking_free(&askers[BEFORE]);
	ranking_free(&askers[AFTER]);
	ranking_free(&gains);
	return best;
}
