/* What a client remembers of one of the application's objects, such as a statement's shape. It is kept outside PHP's
 * heap by the object's handle, until the handle gets another or PHP's request ends. Nothing tells of an object's end,
 * so a client must attach or detach wherever such an object is made. PHP thread; errno is kept. */
#ifndef SONDE_ATTACHMENT_H
#define SONDE_ATTACHMENT_H

#include "engine/compat.h"

typedef struct {
	size_t size;
	void (*release)(void *attachment); /* of what it holds; may be NULL */
} sonde_attachment_type;

/* A zeroed one, in place of any other; NULL when memory runs out. The pointers that this and sonde_attached() give do
 * not outlast a call that can run PHP code. */
void *sonde_attach(const zend_object *object, const sonde_attachment_type *type);
void sonde_detach(const zend_object *object);
void sonde_detach_all(void);

/* The rest is here so that sonde_attached() can be inlined. */

typedef struct {
	const sonde_attachment_type *type;
	const zend_class_entry *class; /* only compared: the handle may have gone to an object of another class */
	uint32_t handle;
	max_align_t content[];
} sonde_attachment;

sonde_attachment *sonde_attachment_find(uint32_t handle); /* or NULL */
/* The last that it found, or NULL. */
extern SONDE_THREAD_LOCAL sonde_attachment *sonde_last_attachment;

/* NULL if it has none of this type. */
static inline void *sonde_attached(const zend_object *object, const sonde_attachment_type *type)
{
	sonde_attachment *found = sonde_last_attachment;

	if (!found || found->handle != object->handle) {
		found = sonde_attachment_find(object->handle);
	}
	return found && found->type == type && found->class == object->ce ? found->content : NULL;
}

#endif
