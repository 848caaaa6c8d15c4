#include "client.h"
#include "zend_exceptions.h"

#include <errno.h>

void sonde_client_call(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_shape *shape)
{
	sonde_call call = sonde_call_start(shape);

	SONDE_CALL_RUN(call, 1, wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU),
		sonde_threw_or_gave_false(INTERNAL_FUNCTION_PARAM_PASSTHRU));
}

void sonde_client_try(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_call *call)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (EG(exception) &&
		(instanceof_function(EG(exception)->ce, zend_ce_type_error) || EG(exception)->ce == zend_ce_value_error)) {
		sonde_shape_release(call->shape);
		call->shape = NULL;
	}
}

zend_long sonde_integer_of(const zval *value)
{
	int saved = errno;
	zend_long integer = 0;

	/* Not zval_get_long(), which may warn. */
	if (value && Z_TYPE_P(value) == IS_LONG) {
		integer = Z_LVAL_P(value);
	} else if (value && Z_TYPE_P(value) == IS_DOUBLE && ZEND_DOUBLE_FITS_LONG(Z_DVAL_P(value)) &&
		!zend_isnan(Z_DVAL_P(value))) {
		integer = (zend_long) Z_DVAL_P(value);
	} else if (value) {
		integer = Z_TYPE_P(value) == IS_STRING ? strtoll(Z_STRVAL_P(value), NULL, 10) : Z_TYPE_P(value) == IS_TRUE;
	}
	errno = saved;
	return integer;
}
