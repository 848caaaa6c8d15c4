/* What the files of this directory share. Each turns the calls of one client library into operations, and is listed in
 * clients.def. PHP thread. A client never calls PHP code, allocates from PHP's heap, converts an argument or changes
 * errno, and its wrappers run only while operations are recorded. */
#ifndef SONDE_CLIENT_H
#define SONDE_CLIENT_H

#include "engine/wrap.h"
#include "probes/operations.h"

/* Any member may be NULL. */
typedef struct {
	const sonde_builtin *builtins;
	bool is_renewed; /* Swoole's handlers for these take the same values, so they are wrapped in their turn */
	/* With the built-ins, and again for each extension that is loaded later. For what is looked up in an extension, and
	 * for a hook whose address opcache may share with a pool that does not record. */
	void (*wrap)(void);
	/* For hooks other than built-ins, which must ask sonde_operations_are_on(). Before other PHP threads exist. */
	void (*install)(void);
	void (*renew)(void); /* after Swoole has put its own in their place */
	void (*remove)(void);
	/* Before a request ends or is suspended, and before a flush: records what is held back. */
	void (*settle)(void);
	/* After PHP's request, when its objects are gone. */
	void (*end_request)(void);
} sonde_client;

#define CLIENT(name) extern const sonde_client sonde_client_##name;
#include "clients.def"
#undef CLIENT

/* Calls the original as one call of this shape, which may be NULL. It has failed if it throws or returns false. */
void sonde_client_call(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_shape *shape);

/* For SONDE_CALL_RUN. Calls the original, and drops the call if that refused its arguments, since nothing was sent. */
void sonde_client_try(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_call *call);

static inline bool sonde_is_spelled(const zend_string *string)
{
	return sonde_current && sonde_vm_is_spelled(&sonde_current->vm, string);
}

/* The integer that PHP takes a scalar for; 0 for NULL and for other values. */
zend_long sonde_integer_of(const zval *value);

/* The object that an argument or result is, or NULL. */
static inline zend_object *sonde_object_in(const zval *value)
{
	return value && Z_TYPE_P(value) == IS_OBJECT ? Z_OBJ_P(value) : NULL;
}

static inline bool sonde_threw_or_gave_false(INTERNAL_FUNCTION_PARAMETERS)
{
	return EG(exception) || Z_TYPE_P(return_value) == IS_FALSE;
}

#endif
