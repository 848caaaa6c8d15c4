#include "retainers.h"
#include "recording/confinement.h"
#include "remainders.h"
#include "roots.h"

/* No value is smaller. Blocks that are scanned can be, but their queue is seldom as wide as the heap. */
#define VALUE_SIZE_MIN 32

static void refuse_code(zend_execute_data *frame)
{
	sonde_confinement_leave(SONDE_COPY_CRASHED);
}

static void refuse_error(int type, zend_string *file, const uint32_t line, zend_string *message)
{
	if (type & E_FATAL_ERRORS) {
		sonde_confinement_leave(SONDE_COPY_CRASHED);
	}
}

/* An extension's handler may call back into PHP or raise an error. The copy must never go on as the program. */
static void disable_engine(void)
{
	zend_execute_ex = refuse_code;
	zend_error_cb = refuse_error;
	EG(user_error_handler_error_reporting) = 0;
	EG(bailout) = NULL;
	gc_protect(true);
}

size_t sonde_retainers_find(sonde_retention *to, sonde_samples samples, const zend_op_array *script)
{
	sonde_tracer *tracer = sonde_confined_memory(sizeof(*tracer));
	size_t used = zend_memory_usage(false);

	disable_engine();
	if (!sonde_heap_map_make(&tracer->map)) {
		sonde_confinement_leave(SONDE_COPY_OTHER_ALLOCATOR);
	}
	tracer->samples = samples;
	tracer->script = script;
	memset(tracer->keepers, 0xff, sizeof(tracer->keepers));
	sonde_paths_open(&tracer->paths);
	sonde_queue_open(&tracer->values, used / VALUE_SIZE_MIN);
	sonde_queue_open(&tracer->containers, used / VALUE_SIZE_MIN);
	sonde_queue_open(&tracer->opaque, used / VALUE_SIZE_MIN);

	sonde_trace_roots(tracer);
	sonde_trace_remainders(tracer, used);
	sonde_paths_write(&tracer->paths, to);
	for (uint32_t slot = 0; slot < SONDE_HEAP_SLOTS; slot++) {
		to->keepers[slot] = tracer->paths.nodes[tracer->keepers[slot]].place;
	}
	return tracer->map.resident;
}
