#include "watch.h"

/* The extension's own table stays as it is, since it may be unloaded before Sonde could put it back. */
static bool replace_handlers(sonde_watch *watch, zend_object *object)
{
	if (!watch->original && !atomic_exchange(&watch->is_claimed, true)) {
		watch->handlers = *object->handlers;
		watch->handlers.free_obj = watch->free;
		watch->handlers.clone_obj = object->handlers->clone_obj ? watch->clone : NULL;
		watch->original = object->handlers;
	}
	if (object->handlers == watch->original) {
		object->handlers = &watch->handlers;
	}
	return object->handlers == &watch->handlers;
}

void *sonde_watch_object(sonde_watch *watch, zend_object *object)
{
	void *attachment = sonde_attached(object, &watch->type);

	return attachment || !replace_handlers(watch, object) ? attachment : sonde_attach(object, &watch->type);
}

void sonde_watch_forget(sonde_watch *watch)
{
	watch->original = NULL;
	watch->is_claimed = false;
}

zend_object *sonde_watch_copy(sonde_watch *watch, const zend_object *object, zend_object *copy)
{
	const void *attachment = sonde_attached(object, &watch->type);
	void *copied = attachment && copy ? sonde_watch_object(watch, copy) : NULL;

	if (copied) {
		memcpy(copied, attachment, watch->inherited);
	}
	return copy;
}
