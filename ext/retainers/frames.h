/* What the frames of running and suspended functions refer to. */
#ifndef SONDE_FRAMES_H
#define SONDE_FRAMES_H

#include "tracer.h"

/* `callee` is the frame that it waits for, or NULL. */
void sonde_trace_frame(sonde_tracer *tracer, uint32_t from, zend_execute_data *frame, const zend_execute_data *callee);
/* A table of variables. `form` and `function` are those of their steps. */
void sonde_trace_variables(
	sonde_tracer *tracer, uint32_t from, HashTable *table, sonde_step_form form, const zend_function *function);

#endif
