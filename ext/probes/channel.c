#include "channel.h"
#include "engine/symbolize.h"

#define UNKNOWN_LABELS 1
#define TEMPLATE_LIFE_IN_EPOCHS 20

static bool has_room(sonde_channel *channel, uint32_t words)
{
	return sonde_ring_reserve(channel->ring, words, channel->room);
}

bool sonde_channel_put(
	sonde_channel *channel, sonde_op op, uint32_t argument, const void *payload, size_t size, sonde_text text)
{
	/* One byte over the limit tells the writer that the text was cut. */
	size_t length = SONDE_MIN(text.length, SONDE_STRING_MAX + 1);

	if (!has_room(channel, 1 + sonde_ring_words(size) + sonde_ring_words(length))) {
		return false;
	}
	sonde_ring_put(channel->ring, sonde_message_word(op, argument, size + length));
	sonde_ring_put_bytes(channel->ring, payload, size);
	if (length) {
		ZEND_ASSERT(size % sizeof(uint64_t) == 0);
		sonde_ring_put_bytes(channel->ring, text.bytes, length);
	}
	return true;
}

void sonde_channel_put_reserved(
	sonde_channel *channel, sonde_op op, uint32_t argument, uint32_t value, const void *payload)
{
	if (sonde_ring_reserve(channel->ring, 1 + (payload ? sonde_ring_words(value) : 0), channel->ring->size)) {
		sonde_ring_put(channel->ring, sonde_message_word(op, argument, value));
		if (payload) {
			sonde_ring_put_bytes(channel->ring, payload, value);
		}
	}
}

static void note_template(sonde_channel *channel, uint32_t slot, sonde_lifetime lifetime)
{
	if (lifetime == SONDE_LASTS_THE_REQUEST) {
		channel->templates.until = 0;
	} else if (!channel->templates.any) {
		channel->templates.until = SONDE_LOAD(channel->writer->epoch) + TEMPLATE_LIFE_IN_EPOCHS;
	}
	channel->templates.any = true;
	channel->templates.generation = SONDE_LOAD(channel->walker.peeker.vm->generation);
	channel->templates.slots[slot / 64] |= (uint64_t) 1 << slot % 64;
}

static void expire_templates(sonde_channel *channel)
{
	if (channel->templates.generation == SONDE_LOAD(channel->walker.peeker.vm->generation) ||
		SONDE_LOAD(channel->writer->epoch) < channel->templates.until) {
		return;
	}
	for (size_t word = 0; word < SONDE_COUNT(channel->templates.slots); word++) {
		for (uint64_t *bits = &channel->templates.slots[word]; *bits; *bits &= *bits - 1) {
			channel->slots[word * 64 + __builtin_ctzll(*bits)] = 0;
		}
	}
	channel->templates.any = false;
	channel->depth = 0;
}

bool sonde_channel_put_stack(sonde_channel *channel)
{
	if (channel->templates.any) {
		expire_templates(channel);
	}
	const sonde_frame *leaf = channel->names.frames, *frame = leaf + channel->names.count;
	sonde_sent_frame *sent = channel->stack, *sent_end = sent + SONDE_MIN(channel->depth, channel->names.count);

	for (; sent < sent_end && sent->key == frame[-1].key && sent->line == frame[-1].line; sent++) {
		frame--;
	}
	/* A word for each frame left and one for KEEP; definitions leave that room free. */
	if (!has_room(channel, frame - leaf + 1)) {
		return false;
	}
	channel->depth = sent - channel->stack;
	sonde_ring_put(channel->ring, sonde_message_word(SONDE_OP_KEEP, 0, channel->depth));

	while (frame > leaf) {
		frame--;
		uint32_t slot = sonde_mix(0, frame->key) % SONDE_FUNCTION_SLOTS;
		if (UNEXPECTED(channel->slots[slot] != frame->key)) {
			sonde_symbol symbol = sonde_symbolize(&channel->names, &channel->walker, frame, &channel->definition);
			if (symbol.size == 0) {
				channel->walker.doubtful = true;
				continue;
			}
			if (!has_room(channel, 1 + sonde_ring_words(symbol.size) + (frame - leaf + 1))) {
				return false;
			}
			sonde_channel_put(channel, SONDE_OP_DEFINE, slot, &channel->definition, symbol.size, SONDE_NO_TEXT);
			channel->slots[slot] = frame->key;
			channel->defined = true;
			if (symbol.lifetime != SONDE_LASTS_FOR_GOOD) {
				note_template(channel, slot, symbol.lifetime);
			}
		}
		sonde_ring_put(channel->ring, sonde_message_word(SONDE_OP_PUSH, slot, frame->line));
		channel->stack[channel->depth++] = (sonde_sent_frame){frame->key, frame->line};
	}
	if (channel->walker.doubtful) {
		SONDE_ADD(channel->feed->counters[SONDE_DOUBTS], 1);
	}
	return true;
}

bool sonde_channel_put_labels(sonde_channel *channel, const sonde_labels *labels)
{
	uint64_t hash = labels ? labels->hash : 0;

	if (hash != channel->labels_hash) {
		const void *message = labels ? (const void *) &labels->message : "";
		if (!sonde_channel_put(channel, SONDE_OP_LABELS, 0, message, labels ? labels->size : 0, SONDE_NO_TEXT)) {
			return false;
		}
		channel->labels_hash = hash;
	}
	return true;
}

bool sonde_channel_commit(sonde_channel *channel, bool complete, sonde_counter loss)
{
	sonde_background *writer = &channel->writer->thread;

	if (!complete) {
		SONDE_ADD(channel->feed->counters[loss], 1);
	}
	channel->defined = false;
	sonde_ring_commit(channel->ring);
	if (sonde_ring_used(channel->ring) > channel->room / 4) {
		sonde_wakeup_send(&writer->wakeup);
	} else {
		sonde_background_unpark(writer);
	}
	return complete;
}

void sonde_channel_roll_back(sonde_channel *channel)
{
	sonde_ring_roll_back(channel->ring);
	memset(channel->slots, 0, sizeof(channel->slots));
	channel->depth = 0;
	channel->labels_hash = UNKNOWN_LABELS;
	channel->defined = false;
}

bool sonde_channel_send_time(
	sonde_channel *channel, sonde_sample_kind kind, const sonde_time_message *sample, const sonde_labels *labels)
{
	return sonde_channel_commit(channel,
		sonde_channel_put_stack(channel) && sonde_channel_put_labels(channel, labels) &&
			sonde_channel_put(channel, SONDE_OP_TIME, kind, sample, sizeof(*sample), SONDE_NO_TEXT),
		SONDE_DROPPED_SAMPLES);
}
