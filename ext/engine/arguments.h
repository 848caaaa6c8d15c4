/* Functions that people know by one of their arguments: do_action(init), preg_match(/^a+$/). Only a string that the
 * code spells is taken. That is an interned one, which also stays as it is until the request ends. Same rules as the
 * walker: any context, no faults. */
#ifndef SONDE_ARGUMENTS_H
#define SONDE_ARGUMENTS_H

#include "walk.h"

/* `string` is NULL for none. Only checked reads may follow it. */
typedef struct {
	const zend_string *string;
	uint64_t hash;
} sonde_naming_argument;

/* By the low bits of a name's hash: the row of the table where a search for it begins, counted from 1. */
extern uint8_t sonde_argument_rows[1024];

/* Before any thread is recorded. */
void sonde_arguments_prepare(void);

/* False for nearly all functions that are not in the table. */
static zend_always_inline bool sonde_arguments_may_name(uint64_t name_hash)
{
	return sonde_argument_rows[name_hash % sizeof(sonde_argument_rows)];
}

/* `function` is the link's, or a copy of it. */
sonde_naming_argument sonde_argument_of(
	sonde_walker *walker, const sonde_link *link, const zend_function *function, uint64_t name_hash);
/* For a frameless call of this built-in, given its first operand. */
sonde_naming_argument sonde_argument_of_frameless(
	sonde_peeker *peeker, const zend_function *builtin, const zval *operand);

/* PHP thread, in a built-in or a stream's operation. A hash of what names the running stack besides its addresses:
 * such arguments, the classes of templates, and included files. 0 if it has no frame that could have any. */
uint64_t sonde_arguments_fingerprint(sonde_vm *vm);

#endif
