/* Tells a copy of a live function or string from one of freed memory. Private to this directory. */
#ifndef SONDE_VALIDATE_H
#define SONDE_VALIDATE_H

#include "format/format.h"
#include "peek.h"

#define STRING_HEADER offsetof(zend_string, val)
#define FUNCTION_HEADER (offsetof(zend_op_array, line_end) + sizeof(uint32_t))
#define NAME_LENGTH_MAX (1 << 26)

static inline bool is_user_code(const zend_function *function)
{
	return function->type == ZEND_USER_FUNCTION || function->type == ZEND_EVAL_CODE;
}

/* Freeing a string overwrites its first word with a pointer, whose upper half is no string's type. */
static inline bool is_string(const zend_string *header)
{
	return GC_TYPE(header) == IS_STRING && GC_TYPE_INFO(header) >> GC_INFO_SHIFT == 0 &&
		ZSTR_LEN(header) < NAME_LENGTH_MAX;
}

/* Copies up to SONDE_STRING_MAX bytes and a NUL, and checks what can be checked. */
static inline bool copy_text(char *to, sonde_peeker *peeker, const zend_string *string, const zend_string *header)
{
	size_t length = ZSTR_LEN(header);

	if (!sonde_peek(peeker, to, ZSTR_VAL(string), SONDE_MIN(length, SONDE_STRING_MAX) + 1)) {
		return false;
	}
	return length > SONDE_STRING_MAX ||
		(to[length] == 0 && (!ZSTR_H(header) || ZSTR_H(header) == zend_hash_func(to, length)));
}

#endif
