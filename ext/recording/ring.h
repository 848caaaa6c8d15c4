/* A queue of 64-bit words from one producer to the writer. It never blocks, and the producer's side is
 * async-signal-safe. */
#ifndef SONDE_RING_H
#define SONDE_RING_H

#include "base.h"

typedef struct {
	uint64_t *words;
	uint32_t size; /* a power of two */
	uint32_t cursor; /* producer: written so far, perhaps not yet committed */
	uint32_t origin; /* the position of words[0]; the writer may read it only while there are words to read */
	_Atomic uint32_t head; /* committed; publishes the words before it */
	_Atomic uint32_t tail; /* read; gives the words before it back */
} sonde_ring;

static inline uint32_t sonde_ring_words(size_t bytes)
{
	return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static inline uint32_t sonde_ring_used(sonde_ring *ring)
{
	return ring->cursor - atomic_load_explicit(&ring->tail, memory_order_acquire);
}

/* Whether so many more words leave it within `room`. An empty ring starts again at its first word, so that only as
 * many of its pages are touched as its longest backlog needs. */
static inline bool sonde_ring_reserve(sonde_ring *ring, uint32_t words, uint32_t room)
{
	uint32_t used = sonde_ring_used(ring);

	if (used == 0) {
		ring->origin = ring->cursor;
	}
	return used + words <= room;
}

/* The caller has reserved the room. */
static inline void sonde_ring_put(sonde_ring *ring, uint64_t word)
{
	ring->words[(ring->cursor++ - ring->origin) & (ring->size - 1)] = word;
}

static inline void sonde_ring_put_bytes(sonde_ring *ring, const void *bytes, size_t length)
{
	uint32_t at = (ring->cursor - ring->origin) & (ring->size - 1);
	size_t before_wrap = SONDE_MIN(length, (ring->size - at) * sizeof(uint64_t));

	memcpy(ring->words + at, bytes, before_wrap);
	if (before_wrap < length) {
		memcpy(ring->words, (const char *) bytes + before_wrap, length - before_wrap);
	}
	ring->cursor += sonde_ring_words(length);
}

static inline void sonde_ring_commit(sonde_ring *ring)
{
	atomic_store_explicit(&ring->head, ring->cursor, memory_order_release);
}

static inline void sonde_ring_roll_back(sonde_ring *ring)
{
	ring->cursor = SONDE_LOAD(ring->head);
}

/* Writer thread. A committed word that it has not given back. */
static inline uint64_t sonde_ring_word(const sonde_ring *ring, uint32_t position)
{
	return ring->words[(position - ring->origin) & (ring->size - 1)];
}

#endif
