#include "steps.h"
#include "recording/file_name.h"
#include "recording/stacks.h"

#define UNSPELLED "{}"

const char sonde_elements_text[] = "[]";

/* What stands before the name, after any class or function, and what follows it. */
static const struct {
	const char *before, *after;
} forms[] = {
	[SONDE_STEP_GLOBAL] = {"$"},
	[SONDE_STEP_STATIC_PROPERTY] = {"$"},
	[SONDE_STEP_STATIC_VARIABLE] = {" static $"},
	[SONDE_STEP_LOCAL] = {" $"},
	[SONDE_STEP_OF_CALL] = {" "},
	[SONDE_STEP_PROPERTY] = {"->"},
	[SONDE_STEP_KEY] = {"['", "']"},
	[SONDE_STEP_BINDING] = {"closure $"},
};

static void add(sonde_path *to, sonde_text text)
{
	size_t length = SONDE_MIN(text.length, sizeof(to->text) - to->length);

	memcpy(to->text + to->length, text.bytes, length);
	to->length += length;
}

static void add_class(sonde_path *to, const zend_class_entry *class, const char *after)
{
	char buffer[SONDE_STRING_MAX];

	if (class) {
		add(to, sonde_class_name(sonde_text_from(class->name), buffer));
		add(to, sonde_text_of(after));
	}
}

static void add_call(sonde_path *to, const zend_function *function)
{
	char path[SONDE_STRING_MAX], buffer[SONDE_STRING_MAX];
	const zend_string *name = function->common.function_name;

	if (name && !strstr(ZSTR_VAL(name), "{closure")) {
		add_class(to, function->common.scope, "::");
		add(to, sonde_text_from(name));
		add(to, sonde_text_of("()"));
	} else if (ZEND_USER_CODE(function->type)) {
		sonde_text file = sonde_file_name(sonde_text_from(function->op_array.filename), path);
		add(to, name ? sonde_closure_name(file, function->op_array.line_start, buffer) : sonde_base_name(file));
	}
}

void sonde_step_spell(sonde_step step, sonde_path *to)
{
	to->kind = step.form == SONDE_STEP_MARKER ? SONDE_FUNCTION_MARKER
		: step.form == SONDE_STEP_CLASS       ? SONDE_FUNCTION_CLASS
											  : SONDE_FUNCTION_STEP;
	if (step.form == SONDE_STEP_CLASS) {
		add_class(to, step.class, "");
		return;
	}
	add_class(to, step.class, "::");
	if (step.function) {
		add_call(to, step.function);
	}
	add(to, sonde_text_of(forms[step.form].before));
	add(to, sonde_text_of(step.name ? step.name : UNSPELLED));
	add(to, sonde_text_of(forms[step.form].after));
}
