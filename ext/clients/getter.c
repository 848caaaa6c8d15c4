#include "getter.h"

#include <errno.h>

_Static_assert(sizeof(zend_execute_data) % sizeof(zval) == 0, "arguments follow their frame at once");

/* The frame is on the C stack, since the engine's may have to grow on PHP's heap. */
double sonde_getter_ask(
	const HashTable *functions, const char *name, zend_object *object, const zval *arguments, uint32_t count)
{
	zend_function *getter = zend_hash_str_find_ptr(functions, name, strlen(name));
	struct {
		zend_execute_data frame;
		zval arguments[2];
	} call = {0};
	zend_execute_data *caller = EG(current_execute_data);
	zval answer;
	int saved = errno;

	if (!getter || getter->type != ZEND_INTERNAL_FUNCTION) {
		return -1;
	}
	zend_vm_init_call_frame(
		&call.frame, ZEND_CALL_TOP_FUNCTION | (object ? ZEND_CALL_HAS_THIS : 0), getter, count, object);
	for (uint32_t i = 0; i < count; i++) {
		ZVAL_COPY_VALUE(&call.arguments[i], &arguments[i]);
	}
	call.frame.prev_execute_data = caller;
	ZVAL_NULL(&answer);
	/* The usual parser of arguments looks for the running frame, and a sample must find that one whole. */
	atomic_signal_fence(memory_order_seq_cst);
	EG(current_execute_data) = &call.frame;
	getter->internal_function.handler(&call.frame, &answer);
	EG(current_execute_data) = caller;
	atomic_signal_fence(memory_order_seq_cst);
	errno = saved;

	if (Z_TYPE(answer) == IS_LONG) {
		return (double) Z_LVAL(answer);
	}
	return Z_TYPE(answer) == IS_DOUBLE ? Z_DVAL(answer) : -1;
}
