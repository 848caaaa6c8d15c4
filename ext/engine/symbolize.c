#include "symbolize.h"
#include "recording/blade.h"
#include "recording/escapes.h"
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
	into->end = sonde_copy_cut(into->end, (sonde_text){text, length}, SONDE_STRING_MAX, &into->message->lengths[part]);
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
	message->last_line = function->op_array.line_end;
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

static sonde_text part_of(const sonde_function_message *message, int part)
{
	const char *text = message->text;

	for (int i = 0; i < part; i++) {
		text += message->lengths[i];
	}
	return (sonde_text){text, message->lengths[part]};
}

/* The message has no class for a closure. */
static bool is_of_twig(reading *from, const zend_function *function)
{
	char start[sizeof(SONDE_TWIG_CLASS)];
	const zend_string *name;
	zend_string header;

	if (from->message->kind != SONDE_FUNCTION_CLOSURE) {
		return sonde_twig_is_template(part_of(from->message, SONDE_PART_CLASS));
	}
	return function->common.scope && read_memory(from, &name, &function->common.scope->name, sizeof(void *)) &&
		read_memory(from, &header, name, STRING_HEADER) && ZSTR_LEN(&header) >= sizeof(start) &&
		read_memory(from, start, ZSTR_VAL(name), sizeof(start)) &&
		sonde_twig_is_template((sonde_text){start, sizeof(start)});
}

/* Some loaders take a template's text for its name, and one that is made of a string may be given any title. So
 * without a file, only what looks like a path will do. */
static bool is_template_name(sonde_text name, bool has_file)
{
	for (size_t i = 0; i < name.length; i++) {
		char c = name.bytes[i];
		bool is_plain = sonde_is_letter(c) || sonde_is_digit(c) || (c && strchr("_./:-", c)) || (c == '@' && i == 0);
		if (!is_plain && (!has_file || (unsigned char) c < ' ' || c == '{' || c == '<')) {
			return false;
		}
	}
	return name.length > 0;
}

/* The other methods come from no line of the template, though Twig's map has a line for all that follow the first. */
static bool has_template_lines(const sonde_function_message *message)
{
	static const char *const starts[] = {"doDisplay", "doGetParent", "block_", "macro_"};
	sonde_text name = part_of(message, SONDE_PART_NAME);

	for (size_t i = 0; i < SONDE_COUNT(starts); i++) {
		if (name.length >= strlen(starts[i]) && memcmp(name.bytes, starts[i], strlen(starts[i])) == 0) {
			return true;
		}
	}
	return message->kind == SONDE_FUNCTION_CLOSURE;
}

static void read_twig(reading *into, const zend_function *function)
{
	sonde_twig_template *twig = &into->names->twig;
	uint16_t *lengths = into->message->lengths;
	char *start = into->end;

	if (!sonde_twig_read(twig, into->peeker, &function->op_array) ||
		!read_part(into, SONDE_PART_TEMPLATE, twig->name) || !read_part(into, SONDE_PART_TEMPLATE_FILE, twig->path) ||
		!is_template_name(part_of(into->message, SONDE_PART_TEMPLATE), lengths[SONDE_PART_TEMPLATE_FILE])) {
		lengths[SONDE_PART_TEMPLATE] = lengths[SONDE_PART_TEMPLATE_FILE] = 0;
		into->end = start;
	} else if (has_template_lines(into->message)) {
		lengths[SONDE_PART_LINES] = twig->count * sizeof(sonde_line_pair);
		into->end = mempcpy(into->end, twig->lines, lengths[SONDE_PART_LINES]);
	}
}

sonde_symbol sonde_symbolize(
	sonde_names *names, sonde_walker *walker, const sonde_frame *frame, sonde_function_message *to)
{
	reading into = {names, &walker->peeker, frame->proven, to, to->text};
	zend_function *copy = &names->copies[0].function;
	const zend_function *function = frame->proven ? frame->function : copy;

	memset(to, 0, offsetof(sonde_function_message, text));
	if (!frame->function) {
		to->kind = SONDE_FUNCTION_MARKER;
		add_part(&into, SONDE_PART_NAME, marker_names[frame->key], strlen(marker_names[frame->key]));
		return (sonde_symbol){into.end - (char *) to};
	}
	if ((!frame->proven && !sonde_peek(into.peeker, copy, frame->function, FUNCTION_HEADER)) ||
		!read_function(&into, function)) {
		return (sonde_symbol){0};
	}
	bool is_twig = is_user_code(function) && is_of_twig(&into, function);
	into.proven = false;
	if (frame->argument && !read_part(&into, SONDE_PART_ARGUMENT, frame->argument)) {
		return (sonde_symbol){0};
	}
	if (is_twig) {
		read_twig(&into, function);
	}
	sonde_symbol symbol = {into.end - (char *) to, SONDE_LASTS_FOR_GOOD};
	if (is_twig || sonde_blade_may_be_view(part_of(to, SONDE_PART_FILE))) {
		symbol.lifetime = function->op_array.refcount ? SONDE_LASTS_THE_REQUEST : SONDE_LASTS_A_WHILE;
	}
	return symbol;
}
