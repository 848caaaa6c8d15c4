#include "attachment.h"

#include <errno.h>

typedef struct {
	const sonde_attachment_type *type;
	const zend_class_entry *class; /* only compared: the handle may have gone to an object of another class */
	max_align_t content[];
} attachment;

/* By handle, so no larger than the engine's own table of objects. */
static SONDE_THREAD_LOCAL attachment **by_handle;
static SONDE_THREAD_LOCAL size_t handles;

static void release(attachment **holder)
{
	attachment *old = *holder;
	int saved = errno;

	*holder = NULL;
	if (old && old->type->release) {
		old->type->release(old->content);
	}
	free(old);
	errno = saved;
}

static bool make_room(size_t handle)
{
	size_t wanted = handle + handle / 2 + 64;
	attachment **grown = (attachment **) realloc((void *) by_handle, wanted * sizeof(attachment *));

	if (grown) {
		memset((void *) (grown + handles), 0, (wanted - handles) * sizeof(attachment *));
		by_handle = grown;
		handles = wanted;
	}
	return grown;
}

void *sonde_attach(const zend_object *object, const sonde_attachment_type *type)
{
	int saved = errno;
	attachment *added = NULL;

	sonde_detach(object);
	if ((object->handle < handles || make_room(object->handle)) && (added = calloc(1, sizeof(*added) + type->size))) {
		added->type = type;
		added->class = object->ce;
		by_handle[object->handle] = added;
	}
	errno = saved;
	return added ? added->content : NULL;
}

void *sonde_attached(const zend_object *object, const sonde_attachment_type *type)
{
	attachment *found = object->handle < handles ? by_handle[object->handle] : NULL;

	return found && found->type == type && found->class == object->ce ? found->content : NULL;
}

void sonde_detach(const zend_object *object)
{
	if (object->handle < handles) {
		release(&by_handle[object->handle]);
	}
}

void sonde_detach_all(void)
{
	for (size_t handle = 0; handle < handles; handle++) {
		if (by_handle[handle]) {
			release(&by_handle[handle]);
		}
	}
	free((void *) by_handle);
	by_handle = NULL;
	handles = 0;
}
