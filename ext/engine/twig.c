#include "twig.h"
#include "validate.h"

/* Both methods are one statement. A debugger adds opcodes of its own. */
#define OPCODES_MAX 16
#define CHAIN_MAX 16
#define ENTRIES_MAX 8192

/* The arguments of `new Source($code, $name, $path)`, from 1. */
enum {
	SOURCE_NAME = 2,
	SOURCE_PATH = 3,
};

typedef struct {
	const zend_op *address;
	const zend_op *copies;
	uint32_t count;
} body;

/* Keys are told by their hashes alone. */
static const zend_function *find_method(sonde_peeker *peeker, const HashTable *methods, const char *lower_name)
{
	zend_ulong hash = zend_hash_func(lower_name, strlen(lower_name));
	uint32_t index;
	Bucket bucket;

	if (!sonde_peek(peeker, &index, &HT_HASH(methods, (uint32_t) hash | methods->nTableMask), sizeof(index))) {
		return NULL;
	}
	for (int left = CHAIN_MAX; left && index < methods->nNumUsed; left--, index = Z_NEXT(bucket.val)) {
		if (!sonde_peek(peeker, &bucket, methods->arData + index, sizeof(bucket))) {
			return NULL;
		}
		if (bucket.h == hash) {
			return Z_PTR(bucket.val);
		}
	}
	return NULL;
}

/* Empty if there is no such method. It lasts until the scratch space is used again. */
static body body_of(sonde_twig_template *to, sonde_peeker *peeker, const HashTable *methods, const char *lower_name)
{
	const zend_function *method = find_method(peeker, methods, lower_name);
	zend_function copy;

	if (!method || !sonde_peek(peeker, &copy, method, FUNCTION_HEADER) || copy.type != ZEND_USER_FUNCTION ||
		copy.op_array.last > OPCODES_MAX ||
		!sonde_peek(peeker, to->scratch.opcodes, copy.op_array.opcodes, copy.op_array.last * sizeof(zend_op))) {
		return (body){0};
	}
	return (body){copy.op_array.opcodes, to->scratch.opcodes, copy.op_array.last};
}

/* What the first operand points to, if it is a constant of that type. */
static const void *constant_at(sonde_peeker *peeker, body of, uint32_t index, uint8_t type)
{
	const zend_op *op = &of.copies[index];
	zval value;
	bool found = op->op1_type == IS_CONST &&
		sonde_peek(peeker, &value, RT_CONSTANT(of.address + index, op->op1), sizeof(value)) && Z_TYPE(value) == type;

	return found ? Z_PTR(value) : NULL;
}

static const zend_string *sent_string(sonde_peeker *peeker, body of, uint32_t argument)
{
	for (uint32_t i = 0; i < of.count; i++) {
		const zend_op *op = &of.copies[i];
		if ((op->opcode == ZEND_SEND_VAL || op->opcode == ZEND_SEND_VAL_EX) && op->op2_type == IS_UNUSED &&
			op->op2.num == argument) {
			return constant_at(peeker, of, i, IS_STRING);
		}
	}
	return NULL;
}

static const HashTable *returned_array(sonde_peeker *peeker, body of)
{
	for (uint32_t i = 0; i < of.count; i++) {
		if (of.copies[i].opcode == ZEND_RETURN) {
			return constant_at(peeker, of, i, IS_ARRAY);
		}
	}
	return NULL;
}

/* Twig lists the lines from the last to the first, as the writer wants them. So a list that ends early only leaves the
 * function's first lines unknown. */
static void read_lines(sonde_twig_template *to, sonde_peeker *peeker, const HashTable *map, const zend_op_array *of)
{
	HashTable table;
	zend_ulong previous = ZEND_ULONG_MAX;

	if (!map || !sonde_peek(peeker, &table, map, sizeof(table)) || HT_IS_PACKED(&table) || of->line_end > UINT16_MAX) {
		return;
	}
	for (uint32_t i = 0; i < SONDE_MIN(table.nNumUsed, ENTRIES_MAX) && to->count < SONDE_LINE_PAIRS_MAX; i++) {
		Bucket *entry = &to->scratch.buckets[i % SONDE_TWIG_BATCH];
		size_t batch = SONDE_MIN(table.nNumUsed - i, SONDE_TWIG_BATCH) * sizeof(*entry);
		if ((entry == to->scratch.buckets && !sonde_peek(peeker, entry, table.arData + i, batch)) || entry->key ||
			Z_TYPE(entry->val) != IS_LONG || entry->h >= previous || (zend_ulong) Z_LVAL(entry->val) > UINT16_MAX) {
			return;
		}
		previous = entry->h;
		if (entry->h <= of->line_end) {
			to->lines[to->count++] = (sonde_line_pair){entry->h, Z_LVAL(entry->val)};
		}
		if (entry->h <= of->line_start) {
			return;
		}
	}
}

bool sonde_twig_read(sonde_twig_template *to, sonde_peeker *peeker, const zend_op_array *function)
{
	HashTable methods;

	if (!sonde_peek(peeker, &methods, &function->scope->function_table, sizeof(methods))) {
		return false;
	}
	body source = body_of(to, peeker, &methods, "getsourcecontext");
	to->name = sent_string(peeker, source, SOURCE_NAME);
	to->path = sent_string(peeker, source, SOURCE_PATH);
	to->count = 0;
	if (!to->name || !to->path) {
		return false;
	}
	read_lines(to, peeker, returned_array(peeker, body_of(to, peeker, &methods, "getdebuginfo")), function);
	return true;
}
