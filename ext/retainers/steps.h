/* The steps that paths are made of, and how each is spelled. */
#ifndef SONDE_STEPS_H
#define SONDE_STEPS_H

#include "engine/compat.h"
#include "recording/retention.h"

typedef enum {
	SONDE_STEP_TEXT, /* as it is */
	SONDE_STEP_MARKER,
	SONDE_STEP_CLASS, /* App\Order */
	SONDE_STEP_GLOBAL, /* $orders */
	SONDE_STEP_CONSTANT, /* App\Order::EMPTY, or without a class */
	SONDE_STEP_STATIC_PROPERTY, /* App\Prices::$seen */
	SONDE_STEP_STATIC_VARIABLE, /* load() static $known */
	SONDE_STEP_LOCAL, /* load() $rows */
	SONDE_STEP_OF_CALL, /* load() arguments */
	SONDE_STEP_PROPERTY, /* ->lines */
	SONDE_STEP_KEY, /* ['sent'] */
	SONDE_STEP_BINDING, /* closure $order */
} sonde_step_form;

typedef struct {
	sonde_step_form form;
	const char *name; /* NULL if the code does not spell it */
	const zend_class_entry *class;
	const zend_function *function;
} sonde_step;

#define SONDE_ELEMENTS ((sonde_step){SONDE_STEP_TEXT, sonde_elements_text})
extern const char sonde_elements_text[];

/* Equal for steps that are the same. Each closure has a copy of its function, but they share the opcodes. */
static inline uint64_t sonde_step_key(sonde_step step)
{
	const void *scope = !step.function        ? (const void *) step.class
		: ZEND_USER_CODE(step.function->type) ? (const void *) step.function->op_array.opcodes
											  : step.function;
	return sonde_mix(sonde_mix(step.form, (uintptr_t) step.name << 4), (uintptr_t) scope);
}

/* Sets the path's kind and text. */
void sonde_step_spell(sonde_step step, sonde_path *to);

#endif
