/* This is a generated file, edit the .stub.php file instead.
 * Stub hash: 8049b9ff3a6a88f15f2eed8e333bb7de9fe8c9e9 */

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_set_endpoint, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, endpoint, IS_STRING, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_set_label, 0, 2, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, key, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, value, IS_STRING, 1)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_with_labels, 0, 2, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO(0, labels, IS_ARRAY, 0)
	ZEND_ARG_TYPE_INFO(0, callback, IS_CALLABLE, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_set_span, 0, 2, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, traceId, IS_STRING, 1)
	ZEND_ARG_TYPE_INFO(0, spanId, IS_STRING, 1)
ZEND_END_ARG_INFO()

#define arginfo_Sonde_begin_request arginfo_Sonde_set_endpoint

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_begin_http_request, 0, 2, _IS_BOOL, 0)
	ZEND_ARG_TYPE_INFO(0, method, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, uri, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO_WITH_DEFAULT_VALUE(0, traceparent, IS_STRING, 1, "null")
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_set_status, 0, 1, IS_VOID, 0)
	ZEND_ARG_TYPE_INFO(0, status, IS_LONG, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_end_request, 0, 0, IS_VOID, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_with_operation, 0, 3, IS_MIXED, 0)
	ZEND_ARG_TYPE_INFO(0, kind, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, text, IS_STRING, 0)
	ZEND_ARG_TYPE_INFO(0, callback, IS_CALLABLE, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_counts, 0, 0, IS_ARRAY, 0)
ZEND_END_ARG_INFO()

ZEND_BEGIN_ARG_WITH_RETURN_TYPE_INFO_EX(arginfo_Sonde_snapshot_heap, 0, 0, _IS_BOOL, 0)
ZEND_END_ARG_INFO()

#define arginfo_Sonde_flush arginfo_Sonde_snapshot_heap

#define arginfo_Sonde_stats arginfo_Sonde_counts


ZEND_FUNCTION(Sonde_set_endpoint);
ZEND_FUNCTION(Sonde_set_label);
ZEND_FUNCTION(Sonde_with_labels);
ZEND_FUNCTION(Sonde_set_span);
ZEND_FUNCTION(Sonde_begin_request);
ZEND_FUNCTION(Sonde_begin_http_request);
ZEND_FUNCTION(Sonde_set_status);
ZEND_FUNCTION(Sonde_end_request);
ZEND_FUNCTION(Sonde_with_operation);
ZEND_FUNCTION(Sonde_counts);
ZEND_FUNCTION(Sonde_snapshot_heap);
ZEND_FUNCTION(Sonde_flush);
ZEND_FUNCTION(Sonde_stats);


static const zend_function_entry ext_functions[] = {
	ZEND_NS_FALIAS("Sonde", set_endpoint, Sonde_set_endpoint, arginfo_Sonde_set_endpoint)
	ZEND_NS_FALIAS("Sonde", set_label, Sonde_set_label, arginfo_Sonde_set_label)
	ZEND_NS_FALIAS("Sonde", with_labels, Sonde_with_labels, arginfo_Sonde_with_labels)
	ZEND_NS_FALIAS("Sonde", set_span, Sonde_set_span, arginfo_Sonde_set_span)
	ZEND_NS_FALIAS("Sonde", begin_request, Sonde_begin_request, arginfo_Sonde_begin_request)
	ZEND_NS_FALIAS("Sonde", begin_http_request, Sonde_begin_http_request, arginfo_Sonde_begin_http_request)
	ZEND_NS_FALIAS("Sonde", set_status, Sonde_set_status, arginfo_Sonde_set_status)
	ZEND_NS_FALIAS("Sonde", end_request, Sonde_end_request, arginfo_Sonde_end_request)
	ZEND_NS_FALIAS("Sonde", with_operation, Sonde_with_operation, arginfo_Sonde_with_operation)
	ZEND_NS_FALIAS("Sonde", counts, Sonde_counts, arginfo_Sonde_counts)
	ZEND_NS_FALIAS("Sonde", snapshot_heap, Sonde_snapshot_heap, arginfo_Sonde_snapshot_heap)
	ZEND_NS_FALIAS("Sonde", flush, Sonde_flush, arginfo_Sonde_flush)
	ZEND_NS_FALIAS("Sonde", stats, Sonde_stats, arginfo_Sonde_stats)
	ZEND_FE_END
};
