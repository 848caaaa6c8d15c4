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

/* A zeroed one, in place of any other; NULL when memory runs out. The pointers that these two give do not outlast a
 * call that can run PHP code. */
void *sonde_attach(const zend_object *object, const sonde_attachment_type *type);
void *sonde_attached(const zend_object *object, const sonde_attachment_type *type); /* or NULL */
void sonde_detach(const zend_object *object);
void sonde_detach_all(void);

#endif
