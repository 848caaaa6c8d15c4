#include "schedule.h"

#define CATCH_UP (500 * SONDE_US)
#define LATENESS_MAX (50 * SONDE_MS)

/* A slot's length is fixed before its tick is drawn, anywhere in it alike. So the tick may weigh that length, whatever
 * the rate does next. A constant rate gets steady ticks, which are more even, and jittered only to keep them out of
 * step with the program. */
int64_t sonde_schedule_next(sonde_schedule *schedule, int64_t now, sonde_need need)
{
	int64_t from = schedule->covered ? schedule->covered : now;
	int64_t slot = SONDE_MIN(need.stride, need.coarse_until - from);

	schedule->in_slot = need.stride > 0;
	schedule->steady &= !schedule->in_slot;
	schedule->period = SONDE_MAX(slot, need.period);
	schedule->covered = from;
	schedule->deadline = schedule->steady ? schedule->deadline + need.period / 2 : from;
	return schedule->deadline += (int64_t) ((double) schedule->period * sonde_random_unit(&schedule->random));
}

int64_t sonde_schedule_tick(sonde_schedule *schedule, int64_t now)
{
	int64_t from = schedule->covered;

	schedule->covered = schedule->in_slot ? SONDE_MAX(from + schedule->period, now) : now;
	int64_t weight = schedule->in_slot || schedule->steady ? schedule->covered - from : schedule->period;
	/* No clock corrects a slot's weight at once, so one that is very late says nothing of the time in between. */
	weight = schedule->in_slot ? SONDE_MIN(weight, schedule->period + LATENESS_MAX) : weight;
	schedule->steady = !schedule->in_slot;
	/* A few late ticks are made up for, or slow wake-ups would lower a high rate. */
	schedule->deadline = SONDE_MAX(schedule->deadline, now - SONDE_MAX(schedule->period / 4, CATCH_UP));
	return weight;
}

/* The rest of the last tick's slot has had its chance. */
void sonde_schedule_restart(sonde_schedule *schedule, int64_t now)
{
	schedule->covered = SONDE_MAX(schedule->covered, now);
	schedule->steady = false;
}

/* Each stride has one mark, anywhere in it alike. A signal that spans the border may pass two. */
int64_t sonde_thinning_weigh(sonde_thinning *thinning, int64_t cpu, int64_t stride)
{
	int64_t weight = 0;

	if (cpu >= stride) {
		return cpu;
	}
	thinning->mark = thinning->mark > 0 ? thinning->mark : sonde_random_unit(&thinning->random);
	for (thinning->position += (double) cpu / (double) stride; thinning->position >= thinning->mark; weight += stride) {
		thinning->position -= 1;
		thinning->mark = sonde_random_unit(&thinning->random);
	}
	return weight;
}
