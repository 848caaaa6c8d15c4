#include "suspension.h"
#include "rate.h"
#include "settings/settings.h"

/* Short suspensions are laid end to end and cut into gaps of random length. The one in which a gap ends stands for the
 * gap, so the total is exact but for the last. */
typedef struct sonde_suspension_state {
	sonde_pacer pacer;
	int64_t gap, passed;
} sonde_suspension_state;

const sonde_state_layout sonde_suspension_layout = {SONDE_STATE_AT(suspension)};

static void sample(sonde_thread *thread, const zend_execute_data *top, int64_t duration)
{
	sonde_channel *channel = sonde_own_channel(thread);
	sonde_time_message message = {sonde_thread_stamp(thread), duration, 0, SONDE_LOAD(thread->operation)};
	int64_t cpu = sonde_channel_start_timing(channel);

	sonde_walk_suspended(&channel->walker, top);
	sonde_names_resolve(&channel->names, &channel->walker, NULL);
	sonde_channel_commit(channel,
		sonde_channel_put_stack(channel) && sonde_channel_put_labels(channel, SONDE_LOAD(thread->labels)) &&
			sonde_channel_put(channel, SONDE_OP_SUSPENSION, 0, &message, sizeof(message), SONDE_NO_TEXT),
		SONDE_DROPPED_SAMPLES);
	sonde_channel_pay(
		channel, &thread->suspension->pacer, SONDE_LOAD(sonde_rate.budget), sonde_channel_stop_timing(cpu));
}

/* Each is at least as long as any suspension that can go into it. */
static int64_t draw_gap(sonde_thread *thread, int64_t interval)
{
	return interval + (int64_t) (sonde_random_unit(&thread->random) * (double) interval / 2);
}

void sonde_suspension_end(sonde_thread *thread, const zend_execute_data *top, int64_t duration)
{
	sonde_suspension_state *state = thread->suspension;
	uint32_t epoch = sonde_thread_epoch(thread), rate = SONDE_LOAD(sonde_rate.budget);

	if (!(sonde_settings.probes & SONDE_PROBE_TIME)) {
		return;
	}
	if (sonde_pacer_needs_refill(&state->pacer, epoch)) {
		sonde_pacer_refill(&state->pacer, epoch, rate, SONDE_MAX(rate, SONDE_PACER_RUN), sonde_now());
	}
	int64_t interval = sonde_rate_period() << state->pacer.shift;
	if (duration >= interval) {
		sample(thread, top, duration);
		return;
	}
	state->gap = state->gap ? state->gap : draw_gap(thread, interval);
	state->passed += duration;
	if (state->passed >= state->gap) {
		sample(thread, top, state->gap);
		state->passed -= state->gap;
		state->gap = 0;
	}
}
