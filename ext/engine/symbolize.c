#include "symbolize.h"
#include "validate.h"

static const char *const marker_names[] = {
	[SONDE_TRUNCATED] = SONDE_MARKER_TRUNCATED,
	[SONDE_IN_GC] = SONDE_MARKER_GC,
	[SONDE_IN_COMPILER] = SONDE_MARKER_COMPILE,
	[SONDE_IN_FIBER] = SONDE_MARKER_FIBER,
	[SONDE_IN_ENGINE] = SONDE_MARKER_ENGINE,
};

typedef struct {
	sonde_names *names;
	sonde_peeker *peeker;
	bool proven;
	sonde_function_message *message;
	char *end;
} reading;

static bool read_memory(reading *from, void *to, const void *address, size_t size)
{
	if (from->proven) {
		memcpy(to, address, size);
		return true;
	}
	return sonde_peek(from->peeker, to, address, size);
}

/* Parts must be added in their order. */
static void add_part(reading *into, int part, const char *text, size_t length)
{
	into->message->lengths[part] = SONDE_MIN(length, SONDE_STRING_MAX);
	into->end = mempcpy(into->end, text, into->message->lengths[part]);
	if (length > SONDE_STRING_MAX) {
		memset(into->end - 3, '.', 3);
	}
}

static bool read_part(reading *into, int part, const zend_string *string)
{
	zend_string header;

	if (into->proven) {
		add_part(into, part, ZSTR_VAL(string), ZSTR_LEN(string));
		return true;
	}
	if (!sonde_peek(into->peeker, &header, string, STRING_HEADER) || !is_string(&header) ||
		!copy_text(into->names->text, into->peeker, string, &header)) {
		return false;
	}
	add_part(into, part, into->names->text, ZSTR_LEN(&header));
	return true;
}

static bool read_class(reading *into, const zend_class_entry *scope)
{
	const zend_string *name;
	return !scope ||
		(read_memory(into, &name, &scope->name, sizeof(void *)) && read_part(into, SONDE_PART_CLASS, name));
}

/* Only modules that the engine lists are followed: a made-up function may have anything here. */
static void read_extension(reading *into, const zend_module_entry *module)
{
	const zend_module_entry *known;

	ZEND_HASH_FOREACH_PTR (&module_registry, known) {
		if (known == module && known->type == MODULE_PERSISTENT) {
			add_part(into, SONDE_PART_EXTENSION, known->name, strlen(known->name));
			return;
		}
	}
	ZEND_HASH_FOREACH_END();
}

static bool read_function(reading *into, const zend_function *function)
{
	sonde_function_message *message = into->message;
	const zend_string *name = function->common.function_name;

	if (function->type == ZEND_INTERNAL_FUNCTION) {
		message->kind = SONDE_FUNCTION_BUILTIN;
		if (!name || !read_class(into, function->common.scope) || !read_part(into, SONDE_PART_NAME, name)) {
			return false;
		}
		read_extension(into, function->internal_function.module);
		return true;
	}
	if (!is_user_code(function)) {
		return false;
	}
	message->line = function->op_array.line_start;
	if (!name) {
		message->kind = SONDE_FUNCTION_FILE;
	} else if ((function->common.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_FAKE_CLOSURE)) == ZEND_ACC_CLOSURE) {
		message->kind = SONDE_FUNCTION_CLOSURE;
	} else {
		message->kind = SONDE_FUNCTION_USER;
		if (!read_class(into, function->common.scope) || !read_part(into, SONDE_PART_NAME, name)) {
			return false;
		}
		/* In 8.1, Closure::call() runs a copy that is not flagged as a closure. */
		if (memmem(message->text, into->end - message->text, ZEND_STRL("{closure}"))) {
			message->kind = SONDE_FUNCTION_CLOSURE;
			memset(message->lengths, 0, sizeof(message->lengths));
			into->end = message->text;
		}
	}
	return read_part(into, SONDE_PART_FILE, function->op_array.filename);
}

size_t sonde_symbolize(sonde_names *names, sonde_walker *walker, const sonde_frame *frame, sonde_function_message *to)
{
	reading into = {names, &walker->peeker, frame->proven, to, to->text};
	zend_function *copy = &names->copies[0].function;

	memset(to, 0, offsetof(sonde_function_message, text));
	if (!frame->function) {
		to->kind = SONDE_FUNCTION_MARKER;
		add_part(&into, SONDE_PART_NAME, marker_names[frame->key], strlen(marker_names[frame->key]));
	} else if (frame->proven
			? !read_function(&into, frame->function)
			: !sonde_peek(into.peeker, copy, frame->function, FUNCTION_HEADER) || !read_function(&into, copy)) {
		return 0;
	}
	return into.end - (char *) to;
}
