/* Clocks, texts, hashing and relaxed atomics for the whole extension. All of it is async-signal-safe. */
#ifndef SONDE_BASE_H
#define SONDE_BASE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define SONDE_US 1000LL
#define SONDE_MS 1000000LL
#define SONDE_SECOND 1000000000LL

/* Each argument is read once: a clock or a shared value may differ the second time. The counter lets them nest. */
#define SONDE_MIN(a, b) SONDE_PICK(a, <, b, __COUNTER__)
#define SONDE_MAX(a, b) SONDE_PICK(a, >, b, __COUNTER__)
#define SONDE_PICK(a, comparison, b, counter) SONDE_PICK_AS(a, comparison, b, counter)
#define SONDE_PICK_AS(a, comparison, b, n) \
	({ \
		__typeof__((a) + (b)) first_##n = (a), second_##n = (b); \
		first_##n comparison second_##n ? first_##n : second_##n; \
	})
#define SONDE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* For shared values that publish no other memory. */
#define SONDE_LOAD(value) atomic_load_explicit(&(value), memory_order_relaxed)
#define SONDE_STORE(value, to) atomic_store_explicit(&(value), to, memory_order_relaxed)
#define SONDE_ADD(value, by) atomic_fetch_add_explicit(&(value), by, memory_order_relaxed)

/* For plain fields that one thread writes and another reads, in the order of the writing. */
#define SONDE_PUBLISH(field, to) __atomic_store_n(&(field), to, __ATOMIC_RELEASE)
#define SONDE_FETCH(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

typedef struct {
	const char *bytes;
	size_t length;
} sonde_text;

#define SONDE_NO_TEXT ((sonde_text){"", 0})

static inline sonde_text sonde_text_of(const char *string)
{
	return (sonde_text){string ? string : "", string ? strlen(string) : 0};
}

static inline bool sonde_text_equals(sonde_text a, sonde_text b)
{
	return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

static inline const char *sonde_find(const char *from, const char *end, const char *what)
{
	return memmem(from, end - from, what, strlen(what));
}

/* Copies at most `most` bytes, which end in dots if there were more. Returns the copy's end. */
static inline char *sonde_copy_cut(char *at, sonde_text text, size_t most, uint16_t *length)
{
	*length = SONDE_MIN(text.length, most);
	at = *length ? mempcpy(at, text.bytes, *length) : at;
	if (text.length > most) {
		memset(at - 3, '.', 3);
	}
	return at;
}

/* Weak, so that a unit test can bring a clock of its own and leave out base.c, which makes this libc's. */
__attribute__((weak)) int (*sonde_read_clock)(clockid_t, struct timespec *) = clock_gettime;

/* Nanoseconds, or 0 for the clock of a thread that is gone. */
static inline int64_t sonde_clock(clockid_t clock)
{
	struct timespec now;
	return sonde_read_clock(clock, &now) == 0 ? now.tv_sec * SONDE_SECOND + now.tv_nsec : 0;
}

static inline int64_t sonde_now(void)
{
	return sonde_clock(CLOCK_MONOTONIC);
}

/* A thread's CPUCLOCK_PROF, which counts the kernel's ticks that found it running, except on a CPU set aside with
 * nohz_full. Its id differs from the exact clock's in the two low bits. */
static inline clockid_t sonde_tick_clock(clockid_t exact)
{
	return exact & ~3;
}

static inline struct timespec sonde_timespec(int64_t nanoseconds)
{
	return (struct timespec){nanoseconds / SONDE_SECOND, nanoseconds % SONDE_SECOND};
}

static inline uint64_t sonde_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ (hash >> 29);
}

static inline uint64_t sonde_hash(uint64_t hash, sonde_text text)
{
	uint64_t word;
	size_t at = 0;
	for (; at + sizeof(word) <= text.length; at += sizeof(word)) {
		memcpy(&word, text.bytes + at, sizeof(word));
		hash = sonde_mix(hash, word);
	}
	for (word = 0; at < text.length; at++) {
		word = word << 8 | (unsigned char) text.bytes[at];
	}
	return sonde_mix(sonde_mix(hash, word), text.length + 1);
}

/* Takes in 16 bytes, by folding the 128 bits of their words' product. */
static inline uint64_t sonde_mix_pair(uint64_t hash, const char *bytes)
{
	uint64_t first, second;

	memcpy(&first, bytes, sizeof(first));
	memcpy(&second, bytes + sizeof(first), sizeof(second));
	unsigned __int128 product = (unsigned __int128) (first ^ 0x9e3779b97f4a7c15ULL) * (second ^ hash);
	return (uint64_t) product ^ (uint64_t) (product >> 64);
}

/* Half the cost of sonde_hash(), for texts that are hashed in every call. */
static inline uint64_t sonde_quick_hash(uint64_t hash, sonde_text text)
{
	const size_t step = 2 * sizeof(uint64_t);

	if (text.length < step) {
		return sonde_hash(hash, text);
	}
	const char *last = text.bytes + text.length - step;
	hash = sonde_mix(hash, text.length);
	for (const char *at = text.bytes; at < last; at += step) {
		hash = sonde_mix_pair(hash, at);
	}
	return sonde_mix_pair(hash, last);
}

#endif
