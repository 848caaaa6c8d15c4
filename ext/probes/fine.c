#include "fine.h"
#include "engine/note.h"
#include "rate.h"
#include "recording/time_account.h"

#include <errno.h>

#define NOTES 64
#define PATIENCE (5 * SONDE_MS)

/* The sampler takes a note from FREE to NOTED, and to COPIED unless the handler has made it TAKEN first. The handler
 * frees it. Only the sampler writes a note's content, and the handler reads the copy only if it found COPIED. */
enum {
	FREE,
	NOTED,
	COPIED,
	TAKEN,
};

typedef struct sonde_fine_state {
	struct sonde_fine_note {
		_Atomic int state; /* publishes the rest */
		sonde_time_message sample;
		sonde_note note;
		sonde_note_copy copy;
	} notes[NOTES];
	int64_t weighed; /* sampler: how far its samples' weights reach on the clock of CPU time inside requests */
	uint32_t next_to_write; /* sampler */
	_Atomic uint32_t next_to_answer; /* written by the PHP thread */
	_Atomic bool answering;
	sonde_known_calls known; /* PHP thread */
} sonde_fine_state;

const sonde_state_layout sonde_fine_layout = {SONDE_STATE_AT(fine)};

int64_t sonde_fine_weigh(sonde_thread *thread, int64_t cpu)
{
	return sonde_time_account_weigh(&thread->fine->weighed, cpu, sonde_rate_period());
}

void sonde_fine_skip(sonde_thread *thread, int64_t cpu)
{
	thread->fine->weighed = cpu;
}

uint32_t sonde_fine_answered(sonde_thread *thread)
{
	return SONDE_LOAD(thread->fine->next_to_answer);
}

/* Only a tick's first read of the top frame is a fair sample. It takes the cache line from the PHP thread, whose next
 * call or return then stalls, so a second read would find the thread at a fixed distance from that. */
static const zend_execute_data *sample_top(sonde_vm *vm)
{
#if defined(__x86_64__)
	/* The processor would read ahead of an earlier load that misses the cache, and read again if the line changed. */
	__asm__ volatile("lfence" ::: "memory");
#endif
	return sonde_vm_top(vm);
}

sonde_fine_result sonde_fine_tick(sonde_thread *thread, sonde_stamp stamp, int64_t cpu)
{
	sonde_fine_state *fine = thread->fine;
	struct sonde_fine_note *entry = &fine->notes[fine->next_to_write % NOTES];
	uint32_t oldest = SONDE_LOAD(fine->next_to_answer);

	/* The handler's own time is not the fault of the safepoint that it runs at. */
	if (SONDE_LOAD(fine->answering) || stamp.time < SONDE_LOAD(thread->backoff_until)) {
		return SONDE_FINE_DONE;
	}
	bool overdue = atomic_load(&entry->state) != FREE ||
		(oldest != fine->next_to_write && stamp.time - fine->notes[oldest % NOTES].sample.stamp.time > PATIENCE);
	const zend_execute_data *top = sample_top(&thread->vm);
	uint64_t operation = SONDE_LOAD(thread->operation);
	if (!top) {
		return SONDE_FINE_UNANSWERED;
	}
	if (overdue) {
		/* The engine clears the flag when a request starts. */
		sonde_vm_interrupt(&thread->vm);
		return SONDE_FINE_UNANSWERED;
	}

	/* Note, then raise the flag, then copy: from the flag on, no user frame can be entered unseen. */
	sonde_peeker *peeker = &thread->channels[SONDE_FROM_SAMPLER].walker.peeker;
	sonde_note_take(peeker, top, &entry->note);
	fine->next_to_write++;
	entry->sample = (sonde_time_message){stamp, sonde_fine_weigh(thread, cpu), cpu, operation};
	atomic_store_explicit(&entry->state, NOTED, memory_order_release);
	sonde_vm_interrupt(&thread->vm);
	if (sonde_note_take_copy(peeker, &entry->note, &entry->copy)) {
		int noted = NOTED;
		atomic_compare_exchange_strong(&entry->state, &noted, COPIED);
	}
	return SONDE_FINE_DONE;
}

static struct sonde_fine_note *waiting_note(sonde_fine_state *fine)
{
	struct sonde_fine_note *entry = &fine->notes[SONDE_LOAD(fine->next_to_answer) % NOTES];
	return atomic_load(&entry->state) != FREE ? entry : NULL;
}

void sonde_fine_answer(void)
{
	sonde_thread *thread = sonde_current;
	struct sonde_fine_note *entry = thread ? waiting_note(thread->fine) : NULL;

	if (!entry) {
		return;
	}
	sonde_fine_state *fine = thread->fine;
	sonde_channel *channel = sonde_own_channel(thread);
	bool copied = atomic_exchange(&entry->state, TAKEN) == COPIED, resolved = false;
	int saved = errno;
	int64_t cpu = sonde_channel_start_timing(channel);
	sonde_note_copy last;
	sonde_marker last_activity = SONDE_NO_MARKER;

	SONDE_STORE(fine->answering, true);
	/* The bound holds even if the sampler adds notes as fast as they are answered. */
	for (int answered = 1;; answered++) {
		/* A long built-in leaves many equal notes. */
		if (!resolved || !copied || last_activity != entry->note.activity ||
			/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): padding is zeroed */
			memcmp(&last, &entry->copy, sizeof(last)) != 0) {
			sonde_walk(&channel->walker, true);
			if (entry->sample.stamp.request == SONDE_LOAD(thread->feed.request)) {
				sonde_note_restore(&channel->walker, &fine->known, &entry->note, copied ? &entry->copy : NULL);
			} else {
				channel->walker.count = 0;
			}
			sonde_names_resolve(&channel->names, &channel->walker, NULL);
			if ((resolved = copied)) {
				memcpy(&last, &entry->copy, sizeof(last));
				last_activity = entry->note.activity;
			}
		}
		sonde_channel_send_time(channel, SONDE_SAMPLE_CPU, &entry->sample, SONDE_LOAD(thread->labels));
		SONDE_STORE(fine->next_to_answer, SONDE_LOAD(fine->next_to_answer) + 1);
		atomic_store(&entry->state, FREE);
		/* A sampler that sees the frames which are entered next must see this answer too. */
		atomic_thread_fence(memory_order_release);

		if (answered == NOTES || !(entry = waiting_note(fine))) {
			break;
		}
		copied = atomic_exchange(&entry->state, TAKEN) == COPIED;
	}

	if (cpu) {
		sonde_thread_back_off(thread, channel, sonde_channel_stop_timing(cpu));
	}
	SONDE_STORE(fine->answering, false);
	errno = saved;
}
