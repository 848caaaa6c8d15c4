#include "shape.h"

#include <errno.h>

#define REMEMBERED 1024

/* Each entry holds its shape. Statements that differ only in their values churn the keys, but not the contents. */
typedef struct {
	struct {
		uint64_t key;
		sonde_shape *shape;
	} by_key[REMEMBERED];
	sonde_shape *by_content[REMEMBERED];
} shape_cache;

static SONDE_THREAD_LOCAL shape_cache *cache;

static size_t place_of(uint64_t key)
{
	return (key * 0x9e3779b97f4a7c15ULL >> 32) % REMEMBERED;
}

void sonde_shape_free(sonde_shape *shape)
{
	int saved = errno;

	free(shape);
	errno = saved;
}

static void assign(sonde_shape **holder, sonde_shape *shape)
{
	sonde_shape *old = *holder;

	*holder = sonde_shape_hold(shape);
	sonde_shape_release(old);
}

sonde_shape *sonde_shape_recall(uint64_t key)
{
	return cache && cache->by_key[place_of(key)].key == key ? cache->by_key[place_of(key)].shape : NULL;
}

static uint64_t hash_start(uint64_t hash, sonde_text text, size_t most)
{
	return sonde_quick_hash(hash, (sonde_text){text.bytes, SONDE_MIN(text.length, most + 1)});
}

static sonde_shape *intern(sonde_operation_kind kind, sonde_text text, sonde_text target)
{
	uint64_t hash = hash_start(hash_start(~(uint64_t) kind, text, SONDE_STRING_MAX), target, SONDE_TARGET_MAX);
	sonde_shape **holder = &cache->by_content[place_of(hash)];

	if (*holder && (*holder)->message.hash == hash) {
		return *holder;
	}
	sonde_shape *shape = calloc(
		1, sizeof(*shape) + SONDE_MIN(text.length, SONDE_STRING_MAX) + SONDE_MIN(target.length, SONDE_TARGET_MAX));
	if (shape) {
		sonde_shape_message *message = &shape->message;
		message->hash = hash;
		message->kind = kind;
		sonde_copy_cut(sonde_copy_cut(message->text, text, SONDE_STRING_MAX, &message->text_length), target,
			SONDE_TARGET_MAX, &message->target_length);
		assign(holder, shape);
	}
	return shape;
}

sonde_shape *sonde_shape_define(uint64_t key, sonde_operation_kind kind, sonde_text text, sonde_text target)
{
	int saved = errno;
	sonde_shape *shape = cache || (cache = calloc(1, sizeof(*cache))) ? intern(kind, text, target) : NULL;

	if (shape && key) {
		cache->by_key[place_of(key)].key = key;
		assign(&cache->by_key[place_of(key)].shape, shape);
	}
	errno = saved;
	return shape;
}

void sonde_shape_forget_all(void)
{
	for (size_t i = 0; cache && i < REMEMBERED; i++) {
		sonde_shape_release(cache->by_key[i].shape);
		sonde_shape_release(cache->by_content[i]);
	}
	free(cache);
	cache = NULL;
}
