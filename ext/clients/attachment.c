#include "attachment.h"
#include "recording/base.h"

#include <errno.h>

typedef struct {
	uint32_t handle; /* 0 in a free entry; it stays when its attachment goes */
	sonde_attachment *attached;
} entry;

#define LEAST_SIZE 64

SONDE_THREAD_LOCAL sonde_attachment *sonde_last_attachment;

/* Open-addressed, and at most half full. Few of an application's objects have an attachment. */
static SONDE_THREAD_LOCAL struct {
	entry *entries;
	size_t mask, used;
} table;

/* Its entry, or the free one that it would get. */
static inline entry *entry_for(uint32_t handle)
{
	size_t at = (handle * 0x9e3779b97f4a7c15ULL >> 32) & table.mask;

	while (table.entries[at].handle != handle && table.entries[at].handle) {
		at = (at + 1) & table.mask;
	}
	return &table.entries[at];
}

static void release(sonde_attachment **holder)
{
	sonde_attachment *old = *holder;
	int saved = errno;

	*holder = sonde_last_attachment = NULL;
	if (old && old->type->release) {
		old->type->release(old->content);
	}
	free(old);
	errno = saved;
}

static bool grow(void)
{
	entry *old = table.entries;
	size_t old_size = old ? table.mask + 1 : 0, size = SONDE_MAX(2 * old_size, LEAST_SIZE);
	entry *entries = calloc(size, sizeof(*entries));

	if (entries) {
		table.entries = entries;
		table.mask = size - 1;
		for (size_t i = 0; i < old_size; i++) {
			if (old[i].handle) {
				*entry_for(old[i].handle) = old[i];
			}
		}
		free(old);
	}
	return entries;
}

void *sonde_attach(const zend_object *object, const sonde_attachment_type *type)
{
	int saved = errno;
	sonde_attachment *added = NULL;

	sonde_detach(object);
	/* Unlike calloc(), malloc() takes from the thread's cache. */
	if ((2 * table.used < table.mask || grow()) && (added = malloc(sizeof(*added) + type->size))) {
		entry *place = entry_for(object->handle);

		table.used += !place->handle;
		*place = (entry){object->handle, added};
		added->type = type;
		added->handle = object->handle;
		added->class = object->ce;
		memset(added->content, 0, type->size);
	}
	errno = saved;
	return added ? added->content : NULL;
}

sonde_attachment *sonde_attachment_find(uint32_t handle)
{
	sonde_attachment *found = table.entries ? entry_for(handle)->attached : NULL;

	return found ? sonde_last_attachment = found : NULL;
}

void sonde_detach(const zend_object *object)
{
	entry *place = table.entries ? entry_for(object->handle) : NULL;

	if (place && place->attached) {
		release(&place->attached);
	}
}

void sonde_detach_all(void)
{
	for (size_t i = 0; table.entries && i <= table.mask; i++) {
		if (table.entries[i].attached) {
			release(&table.entries[i].attached);
		}
	}
	free(table.entries);
	memset(&table, 0, sizeof(table));
}
