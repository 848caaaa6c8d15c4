/* Attachments for objects that can be made where no wrapper sees it: by `clone`, or inside their extension. Such an
 * object is given a copy of its handlers, which tells of its clones and its end. PHP thread; errno is kept. */
#ifndef SONDE_WATCH_H
#define SONDE_WATCH_H

#include "attachment.h"

/* One for each class, shared by all threads. */
typedef struct {
	sonde_attachment_type type;
	size_t inherited; /* how many bytes of the attachment a clone starts with */
	zend_object_free_obj_t free;
	zend_object_clone_obj_t clone;
	zend_object_handlers handlers;
	const zend_object_handlers *_Atomic original; /* set once, after `handlers` */
	atomic_bool is_claimed;
} sonde_watch;

/* Each watch has handlers of its own, because another extension may copy the table in its turn. `ending` is a statement
 * that runs while `object` is still whole. */
#define SONDE_WATCH(name, attachment, inherited, ending) \
	static sonde_watch name; \
	static void name##_free(zend_object *object) \
	{ \
		ending; \
		sonde_detach(object); \
		(name).original->free_obj(object); \
	} \
	static zend_object *name##_clone(zend_object *object) \
	{ \
		return sonde_watch_copy(&(name), object, (name).original->clone_obj(object)); \
	} \
	static sonde_watch name = {{sizeof(attachment)}, inherited, name##_free, name##_clone}

/* The object's attachment, which starts zeroed. NULL if it cannot have one. */
void *sonde_watch_object(sonde_watch *watch, zend_object *object);
/* When the module ends: the class's extension may come back at another address. */
void sonde_watch_forget(sonde_watch *watch);
/* Returns `copy`, which may be NULL. */
zend_object *sonde_watch_copy(sonde_watch *watch, const zend_object *object, zend_object *copy);

#endif
