#include "exceptions.h"
#include "trigger.h"

#include <errno.h>

/* This many in a row are all recorded. */
#define BURST 1024

static void send_remainder(sonde_thread *thread, uint32_t index)
{
	struct sonde_throw_slot *slot = &thread->exceptions.slots[index];
	sonde_channel *channel = sonde_own_channel(thread);

	if (slot->seen > 0) {
		sonde_throw_message message = {sonde_thread_stamp(thread), slot->seen};
		sonde_channel_commit(channel,
			sonde_channel_put(channel, SONDE_OP_THROW_MORE, index, &message, sizeof(message), SONDE_NO_TEXT),
			SONDE_DROPPED_SAMPLES);
		slot->seen = 0;
	}
}

static zend_never_inline void sample(sonde_thread *thread, uint32_t index, const zend_class_entry *class)
{
	struct sonde_throw_slot *slot = &thread->exceptions.slots[index];
	sonde_channel *channel = sonde_own_channel(thread);
	uint32_t epoch = sonde_thread_epoch(thread);
	int saved = errno;

	/* After a pause, this throw may have nothing to do with the flood before it. */
	if (slot->pacer.epoch != epoch || !slot->pacer.refilled) {
		slot->seen--;
		send_remainder(thread, index);
		slot->seen = 1;
		sonde_pacer_refill(&slot->pacer, epoch, SONDE_LOAD(sonde_pace.budget), BURST);
	}
	sonde_throw_message message = {sonde_thread_stamp(thread), slot->seen};
	sonde_channel_commit(channel,
		sonde_thread_put_place(thread) &&
			sonde_channel_put(channel, SONDE_OP_THROW, index, &message, sizeof(message), sonde_text_from(class->name)),
		SONDE_DROPPED_SAMPLES);
	sonde_pacer_spend(&slot->pacer, sonde_channel_is_pressed(channel));

	/* A random gap cannot fall into step with a loop. */
	slot->seen = 0;
	slot->gap = 1 + sonde_random_next(&thread->random) % ((2U << slot->pacer.shift) - 1);
	thread->exceptions.has_remainders |= slot->gap > 1;
	errno = saved;
}

void sonde_exceptions_thrown(zend_class_entry *class)
{
	sonde_thread *thread = sonde_current;
	if (!thread || !(sonde_settings.probes & SONDE_PROBE_EXCEPTIONS)) {
		return;
	}
#ifdef SONDE_DEBUG_STATS
	SONDE_ADD(thread->feed.counters[SONDE_EXACT_EXCEPTIONS], 1);
#endif
	/* Classes are paced apart, as far as the slots go, so that a flood of one does not hide another. */
	uint32_t index = ZSTR_H(class->name) % SONDE_EXCEPTION_SLOTS;
	struct sonde_throw_slot *slot = &thread->exceptions.slots[index];
	if (++slot->seen >= slot->gap || slot->pacer.epoch != sonde_thread_epoch(thread)) {
		sample(thread, index, class);
	}
}

void sonde_exceptions_settle(sonde_thread *thread)
{
	if (thread->exceptions.has_remainders) {
		thread->exceptions.has_remainders = false;
		for (uint32_t index = 0; index < SONDE_EXCEPTION_SLOTS; index++) {
			send_remainder(thread, index);
			thread->exceptions.has_remainders |= thread->exceptions.slots[index].gap > 1;
		}
	}
}
