#include "client.h"

void sonde_client_call(INTERNAL_FUNCTION_PARAMETERS, const sonde_wrapped *wrapped, sonde_shape *shape)
{
	sonde_call call = sonde_call_start(shape);

	SONDE_CALL_RUN(call, 1, wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU),
		EG(exception) || Z_TYPE_P(return_value) == IS_FALSE);
}
