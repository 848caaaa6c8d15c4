#include "arguments.h"
#include "callers.h"
#include "twig.h"
#include "validate.h"

typedef struct {
	const char *class_name; /* that declares the method; NULL for a function */
	const char *name;
	uint32_t place; /* of the parameter, from 0 */
} row;

/* The dispatchers of Symfony and Laravel put an event object's class into that parameter before any listener runs. */
static const row rows[] = {
	{NULL, "do_action", 0},
	{NULL, "do_action_ref_array", 0},
	{NULL, "apply_filters", 0},
	{NULL, "apply_filters_ref_array", 0},
	{"Symfony\\Component\\EventDispatcher\\EventDispatcher", "dispatch", 1},
	{"Illuminate\\Events\\Dispatcher", "dispatch", 0},
	{"MediaWiki\\HookContainer\\HookContainer", "run", 0},
	{NULL, "preg_filter", 0},
	{NULL, "preg_grep", 0},
	{NULL, "preg_match", 0},
	{NULL, "preg_match_all", 0},
	{NULL, "preg_replace", 0},
	{NULL, "preg_replace_callback", 0},
	{NULL, "preg_split", 0},
};

static struct {
	uint64_t class_name, name;
} hashes[SONDE_COUNT(rows)];

uint8_t sonde_argument_rows[];

void sonde_arguments_prepare(void)
{
	for (size_t i = SONDE_COUNT(rows); i-- > 0;) {
		hashes[i].class_name = rows[i].class_name ? zend_hash_func(rows[i].class_name, strlen(rows[i].class_name)) : 0;
		hashes[i].name = zend_hash_func(rows[i].name, strlen(rows[i].name));
		sonde_argument_rows[hashes[i].name % sizeof(sonde_argument_rows)] = i + 1;
	}
}

/* Here and below, no peeker means that the memory is proven. */
static zend_always_inline bool copy(sonde_peeker *peeker, void *to, const void *from, size_t size)
{
	if (!peeker) {
		memcpy(to, from, size);
		return true;
	}
	return sonde_peek(peeker, to, from, size);
}

static zend_always_inline const row *row_of(sonde_peeker *peeker, const zend_class_entry *scope, uint64_t name_hash)
{
	size_t first = sonde_argument_rows[name_hash % sizeof(sonde_argument_rows)];
	const zend_string *class_name;
	uint64_t class_hash = 0;

	for (size_t i = first - 1; i < SONDE_COUNT(rows); i++) {
		if (hashes[i].name != name_hash || !scope != !rows[i].class_name) {
			continue;
		}
		if (scope && !class_hash &&
			!(copy(peeker, &class_name, &scope->name, sizeof(void *)) &&
				copy(peeker, &class_hash, &ZSTR_H(class_name), sizeof(class_hash)))) {
			return NULL;
		}
		if (hashes[i].class_name == class_hash) {
			return &rows[i];
		}
	}
	return NULL;
}

/* The slot after a function's last parameter holds anything at all. */
static bool has_place(const zend_function *function, const zend_execute_data *frame, uint32_t place)
{
	return place < function->common.num_args && (is_user_code(function) || place < ZEND_CALL_NUM_ARGS(frame));
}

/* A slot may still point to a string that included code has freed, so only one that is marked as interned is followed.
 */
static zend_always_inline sonde_naming_argument spelled(sonde_peeker *peeker, sonde_vm *vm, const zval *value)
{
	zend_string header;

	if (Z_TYPE_INFO_P(value) == IS_INTERNED_STRING_EX && copy(peeker, &header, Z_STR_P(value), STRING_HEADER) &&
		is_string(&header) && sonde_vm_is_spelled(vm, &header)) {
		return (sonde_naming_argument){Z_STR_P(value), ZSTR_H(&header)};
	}
	return (sonde_naming_argument){0};
}

/* A note is answered straight after a built-in returns. After a user function, the next may have had its place. */
static bool keeps_arguments(const sonde_link *link, const zend_function *function)
{
	return link->standing == SONDE_FRAME_LIVE || (link->standing == SONDE_FRAME_RETURNED && !is_user_code(function));
}

sonde_naming_argument sonde_argument_of(
	sonde_walker *walker, const sonde_link *link, const zend_function *function, uint64_t name_hash)
{
	sonde_peeker *peeker = link->proven ? NULL : &walker->peeker;
	const row *found = !walker->without_arguments && keeps_arguments(link, function)
		? row_of(peeker, function->common.scope, name_hash)
		: NULL;
	const sonde_link *caller = link + 1 < walker->links + walker->count ? link + 1 : NULL;
	zend_execute_data frame;
	zval value;

	if (!found || !copy(peeker, &frame, link->frame, sizeof(frame)) || !has_place(function, &frame, found->place)) {
		return (sonde_naming_argument){0};
	}
	/* In the place of a frame that has returned, the next call may be half built. */
	if (frame.func != link->function || (caller && caller->frame && frame.prev_execute_data != caller->frame)) {
		return (sonde_naming_argument){0};
	}
	/* A callee such as extract() may be halfway through writing to the slot. */
	peeker = ZEND_CALL_INFO(&frame) & ZEND_CALL_HAS_SYMBOL_TABLE ? &walker->peeker : peeker;
	return copy(peeker, &value, ZEND_CALL_VAR_NUM(link->frame, found->place), sizeof(value))
		? spelled(peeker, walker->peeker.vm, &value)
		: (sonde_naming_argument){0};
}

sonde_naming_argument sonde_argument_of_frameless(
	sonde_peeker *peeker, const zend_function *builtin, const zval *operand)
{
	const row *found = row_of(NULL, builtin->common.scope, ZSTR_H(builtin->common.function_name));

	return found && found->place == 0 ? spelled(peeker, peeker->vm, operand) : (sonde_naming_argument){0};
}

uint64_t sonde_arguments_fingerprint(sonde_vm *vm)
{
	const zend_execute_data *frame = EG(current_execute_data);
	uint64_t hash = 0;

	for (int left = SONDE_FINGERPRINT_DEPTH; frame && left;
		 left--, frame = sonde_link_may_be_stale(frame) ? NULL : frame->prev_execute_data) {
		const zend_function *function = frame->func;
		const zend_string *name = function ? function->common.function_name : NULL;
		if (!name) {
			/* Without opcache, included files such as views are freed, and take turns at one address. */
			bool is_passing =
				function && is_user_code(function) && function->op_array.refcount && frame->prev_execute_data;
			hash = is_passing ? sonde_mix(hash, ZSTR_H(function->op_array.filename)) | 1 : hash;
			continue;
		}
		const zend_class_entry *scope = function->common.scope;
		const row *found = sonde_arguments_may_name(ZSTR_H(name)) ? row_of(NULL, scope, ZSTR_H(name)) : NULL;
		if (found && has_place(function, frame, found->place)) {
			hash = sonde_mix(hash, spelled(NULL, vm, ZEND_CALL_VAR_NUM(frame, found->place)).hash) | 1;
		} else if (scope && sonde_twig_is_template(sonde_text_from(scope->name))) {
			hash = sonde_mix(hash, ZSTR_H(scope->name)) | 1;
		}
	}
	return hash;
}
