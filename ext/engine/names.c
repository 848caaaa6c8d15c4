#include "names.h"
#include "arguments.h"
#include "validate.h"

/* The parts of a frame: the engine's own memory if it is proven, otherwise copies. */
typedef struct {
	const zend_function *function;
	const zend_string *name; /* the header alone */
	const zend_string *file;
	const zend_op *op; /* NULL if the opline is not the function's */
	const zend_op *opline; /* where `op` lies in the engine */
} view;

static inline void add_marker(sonde_names *names, sonde_marker marker)
{
	names->frames[names->count++] = (sonde_frame){.key = marker};
}

static zend_never_inline uint64_t hash_slowly(
	sonde_names *names, sonde_peeker *peeker, const zend_string *string, const zend_string *header)
{
	if (!copy_text(names->text, peeker, string, header)) {
		return 0;
	}
	return zend_hash_func(names->text, SONDE_MIN(ZSTR_LEN(header), SONDE_STRING_MAX));
}

static inline uint64_t hash_of(
	sonde_names *names, sonde_peeker *peeker, const zend_string *string, const zend_string *header)
{
	return EXPECTED(ZSTR_H(header)) ? ZSTR_H(header) : hash_slowly(names, peeker, string, header);
}

static inline bool owns(const zend_function *function, const zend_op *opline)
{
	_Static_assert(sizeof(zend_op) == 1 << 5, "the rotation divides by an opline's size");
	uint64_t offset = (uintptr_t) opline - (uintptr_t) function->op_array.opcodes;
	/* A remainder lands in the top bits, so one comparison also refuses a pointer into the middle of an opline. */
	return (offset >> 5 | offset << (64 - 5)) < function->op_array.last;
}

static inline const zend_op *find_opline(sonde_vm *vm, const zend_function *function, const zend_op *opline)
{
	if (EXPECTED(owns(function, opline))) {
		return opline;
	}
	const zend_executor_globals *executor = SONDE_LOAD(vm->executor);
	if (opline != executor->exception_op) {
		return NULL;
	}
	opline = SONDE_RACY(executor->opline_before_exception);
	return owns(function, opline) ? opline : NULL;
}

/* The class's address only tells apart what name, file and line do not. `file` is 0 for a built-in. Most keys are only
 * compared, so whoever needs their bits mixed does that. */
static inline uint64_t key_of(const zend_function *function, uint64_t name, uint64_t file)
{
	uint64_t key = name * 0xd6e8feb86659fd93ULL + (uintptr_t) function->common.scope;
	return file ? (key + ((uint64_t) function->op_array.line_start << 40)) ^ file : key;
}

static inline uint64_t with_argument(uint64_t key, sonde_naming_argument argument)
{
	return argument.string ? sonde_mix(sonde_mix(0, key), argument.hash) : key;
}

#if SONDE_HAS_FRAMELESS_CALLS
/* A saved opline outlasts its call. But the engine sets the result to null just before the call, and the built-in fills
 * it in at its end. */
static bool result_is_pending(sonde_peeker *peeker, const zend_execute_data *frame, const zend_op *op)
{
	zval result;
	return sonde_peek(peeker, &result, ZEND_CALL_VAR(frame, op->result.var), sizeof(result)) &&
		Z_TYPE(result) == IS_NULL;
}

static zval first_operand(
	sonde_peeker *peeker, const zend_execute_data *frame, const zend_op *opline, const zend_op *op)
{
	const zval *place = op->op1_type == IS_CONST ? RT_CONSTANT(opline, op->op1) : ZEND_CALL_VAR(frame, op->op1.var);
	zval operand;

	return op->op1_type != IS_UNUSED && sonde_peek(peeker, &operand, place, sizeof(operand)) ? operand : (zval){0};
}

bool sonde_names_in_frameless_call(
	sonde_peeker *peeker, const zend_execute_data *frame, const zend_op *opline, zval *operand)
{
	zend_op op;

	if (!sonde_peek(peeker, &op, opline, sizeof(op)) || !ZEND_OP_IS_FRAMELESS_ICALL(op.opcode)) {
		return false;
	}
	/* In this order, the operand is not one from after the call. */
	*operand = first_operand(peeker, frame, opline, &op);
	return result_is_pending(peeker, frame, &op);
}

static zend_never_inline void add_frameless(
	sonde_names *names, sonde_walker *walker, const sonde_link *link, const zend_op *opline, const zend_op *op)
{
	sonde_peeker *peeker = &walker->peeker;

	if (link->frameless == SONDE_FRAMELESS_NOT_RUNNING ||
		(link->frameless == SONDE_FRAMELESS_UNKNOWN && !result_is_pending(peeker, link->frame, op))) {
		return;
	}
	/* The index may come from freed opcodes, and the table's length is known only by its end. */
	for (uint32_t i = 0; zend_flf_functions[i]; i++) {
		if (i == op->extended_value) {
			const zend_function *function = zend_flf_functions[i];
			uint64_t name = ZSTR_H(function->common.function_name);
			sonde_naming_argument argument = {0};
			if (sonde_arguments_may_name(name)) {
				zval operand = link->frameless == SONDE_FRAMELESS_RUNNING
					? walker->noted_operand
					: first_operand(peeker, link->frame, opline, op);
				argument = sonde_argument_of_frameless(peeker, function, &operand);
			}
			names->frames[names->count++] = (sonde_frame){.key = with_argument(key_of(function, name, 0), argument),
				.function = function,
				.argument = argument.string,
				.proven = true};
			return;
		}
	}
}
#else
bool sonde_names_in_frameless_call(
	sonde_peeker *peeker, const zend_execute_data *frame, const zend_op *opline, zval *operand)
{
	return false;
}
#endif

static zend_always_inline bool add_frame(sonde_names *names, sonde_walker *walker, const sonde_link *link, view parts)
{
	const zend_function *function = parts.function;
	sonde_peeker *peeker = &walker->peeker;
	uint64_t name = 0, key = 0;
	uint32_t line = 0;

	if (parts.name && !(name = hash_of(names, peeker, function->common.function_name, parts.name))) {
		return false;
	}
	if (parts.file) {
		uint64_t file = hash_of(names, peeker, function->op_array.filename, parts.file);
		if (!file) {
			return false;
		}
		/* A file that is compiled again may be a view whose lines have moved. */
		key = key_of(function, parts.name ? name : function->op_array.line_end, file);
		/* A trait's method is named by its class alone, whose address is good for one request. */
		if (UNEXPECTED(function->common.fn_flags & ZEND_ACC_TRAIT_CLONE)) {
			key = sonde_mix(sonde_mix(0, key), SONDE_LOAD(peeker->vm->generation));
		}
		line = parts.op ? parts.op->lineno : function->op_array.line_start;
#if SONDE_HAS_FRAMELESS_CALLS
		if (parts.op && UNEXPECTED(ZEND_OP_IS_FRAMELESS_ICALL(parts.op->opcode))) {
			add_frameless(names, walker, link, parts.opline, parts.op);
		}
#endif
	} else if (UNEXPECTED(!parts.name)) {
		/* The engine's stand-ins have no name: a fiber's bottom, and the constructor of a class without one. */
		if (link->function != (const zend_function *) &zend_pass_function && !link->opline) {
			add_marker(names, SONDE_IN_FIBER);
		}
		return true;
	} else {
		key = key_of(function, name, 0);
	}
	sonde_naming_argument argument = UNEXPECTED(sonde_arguments_may_name(name))
		? sonde_argument_of(walker, link, function, name)
		: (sonde_naming_argument){0};
	names->frames[names->count++] = (sonde_frame){.key = with_argument(key, argument),
		.function = link->function,
		.argument = argument.string,
		.line = line,
		.proven = link->proven};
	return true;
}

static zend_always_inline void add_proven(sonde_names *names, sonde_walker *walker, const sonde_link *link)
{
	const zend_function *function = link->function;
	view parts = {.function = function, .name = function->common.function_name};

	if (function->type != ZEND_INTERNAL_FUNCTION) {
		parts.file = function->op_array.filename;
		parts.op = parts.opline = find_opline(walker->peeker.vm, function, link->opline);
	}
	walker->doubtful |= !add_frame(names, walker, link, parts);
}

/* Most of most stacks: proven functions of PHP code with nothing special about them. Returns the first that is not. */
static zend_never_inline const sonde_link *add_plain_calls(
	sonde_names *names, const sonde_link *link, const sonde_link *end)
{
	sonde_frame *frame = names->frames + names->count;

	for (; link < end && link->proven; link++) {
		const zend_function *function = link->function;
		const zend_string *name = function->common.function_name;
		if (function->type != ZEND_USER_FUNCTION || !name || (function->common.fn_flags & ZEND_ACC_TRAIT_CLONE) ||
			!ZSTR_H(name) || !ZSTR_H(function->op_array.filename) || !owns(function, link->opline) ||
			sonde_arguments_may_name(ZSTR_H(name))) {
			break;
		}
#if SONDE_HAS_FRAMELESS_CALLS
		if (ZEND_OP_IS_FRAMELESS_ICALL(link->opline->opcode)) {
			break;
		}
#endif
		uint64_t key = key_of(function, ZSTR_H(name), ZSTR_H(function->op_array.filename));
		*frame++ = (sonde_frame){.key = key, .function = function, .line = link->opline->lineno, .proven = true};
	}
	names->count = frame - names->frames;
	return link;
}

/* Copies the parts of several frames with two system calls. False if any cannot be read. */
static bool copy_parts(sonde_names *names, sonde_walker *walker, const sonde_link *links, uint32_t count, view *parts,
	const zend_op *live_opline)
{
	sonde_peeker *peeker = &walker->peeker;

	for (uint32_t i = 0; i < count; i++) {
		sonde_peek_later(peeker, &names->copies[i].function, links[i].function, FUNCTION_HEADER);
	}
	if (!sonde_peek_now(peeker)) {
		return false;
	}
	for (uint32_t i = 0; i < count; i++) {
		const zend_function *function = &names->copies[i].function;
		parts[i] =
			(view){.function = is_user_code(function) || function->type == ZEND_INTERNAL_FUNCTION ? function : NULL};
		if (parts[i].function && function->common.function_name) {
			parts[i].name = &names->copies[i].name;
			sonde_peek_later(peeker, &names->copies[i].name, function->common.function_name, STRING_HEADER);
		}
		if (!is_user_code(function)) {
			continue;
		}
		parts[i].file = &names->copies[i].file;
		sonde_peek_later(peeker, &names->copies[i].file, function->op_array.filename, STRING_HEADER);

		/* Compiled code, which is always in opcache and so has no refcount, leaves the register stale. */
		bool live = &links[i] == walker->links && owns(function, live_opline) &&
			(function->op_array.refcount || !sonde_vm_can_jit());
		const zend_op *opline = live ? live_opline : find_opline(peeker->vm, function, links[i].opline);
		if (opline) {
			parts[i].op = &names->copies[i].op;
			parts[i].opline = opline;
			sonde_peek_later(peeker, &names->copies[i].op, opline, sizeof(zend_op));
		}
	}
	return sonde_peek_now(peeker);
}

static bool add_copied(
	sonde_names *names, sonde_walker *walker, const sonde_link *links, uint32_t count, const zend_op *live_opline)
{
	view parts[SONDE_NAMES_BATCH];

	if (!copy_parts(names, walker, links, count, parts, live_opline)) {
		return false;
	}
	for (uint32_t i = 0; i < count; i++) {
		bool sound = parts[i].function && (!parts[i].name || is_string(parts[i].name)) &&
			(!parts[i].file || is_string(parts[i].file));
		walker->doubtful |= !sound || !add_frame(names, walker, &links[i], parts[i]);
	}
	return true;
}

void sonde_names_resolve(sonde_names *names, sonde_walker *walker, const zend_op *live_opline)
{
	const sonde_link *link = walker->links, *end = link + walker->count;
	const zend_op *allocating = SONDE_LOAD(walker->peeker.vm->allocating_opline);

	live_opline = allocating ? allocating : live_opline;
	names->count = 0;
	if (walker->activity) {
		add_marker(names, walker->activity);
	}
	while ((link = add_plain_calls(names, link, end)) < end) {
		if (link->proven) {
			add_proven(names, walker, link++);
			continue;
		}
		if (!link->function) {
			add_marker(names, link++->marker);
			continue;
		}
		uint32_t count = 1;
		while (count < SONDE_NAMES_BATCH && link + count < end && !link[count].proven && link[count].function) {
			count++;
		}
		if (!add_copied(names, walker, link, count, live_opline)) {
			/* A frame in doubt is left out, which charges its caller. */
			for (uint32_t i = 0; i < count; i++) {
				walker->doubtful |= count == 1 || !add_copied(names, walker, link + i, 1, live_opline);
			}
		}
		link += count;
	}
	if (names->count == 0) {
		add_marker(names, SONDE_IN_ENGINE);
	}
}
