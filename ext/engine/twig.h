/* Reads what a compiled Twig template says of its source: the constants in getSourceContext() and getDebugInfo(). No
 * PHP code runs, and every read is checked, so the walker's rules hold: any context, no faults. */
#ifndef SONDE_TWIG_H
#define SONDE_TWIG_H

#include "peek.h"
#include "recording/message.h"

#define SONDE_TWIG_BATCH 128

static inline bool sonde_twig_is_template(sonde_text class_name)
{
	const size_t length = sizeof(SONDE_TWIG_CLASS) - 1;
	return class_name.length > length && memcmp(class_name.bytes, SONDE_TWIG_CLASS, length) == 0;
}

/* The strings are not proven. */
typedef struct {
	const zend_string *name, *path;
	uint32_t count;
	sonde_line_pair lines[SONDE_LINE_PAIRS_MAX];
	union {
		Bucket buckets[SONDE_TWIG_BATCH];
		zend_op opcodes[SONDE_TWIG_BATCH];
	} scratch;
} sonde_twig_template;

/* Takes the lines of one method or closure of a template's class. False if the class is not as Twig writes them. */
bool sonde_twig_read(sonde_twig_template *to, sonde_peeker *peeker, const zend_op_array *function);

#endif
