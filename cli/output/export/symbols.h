/* The strings, functions and locations that one pprof or OTLP message uses. Entry 0 of each table is empty. */
#ifndef SONDE_EXPORT_SYMBOLS_H
#define SONDE_EXPORT_SYMBOLS_H

#include "store/profile.h"
#include "util/buffer.h"

/* How a receiver wants stacks. A zeroed style changes nothing. */
typedef struct {
	size_t max_depth; /* a deeper stack is cut to this, with a marker for what is missing */
	size_t root_frames; /* how many of its outermost frames stay */
	void (*name)(buffer *to, const profile *p, const profile_function *function);
} symbols_style;

typedef struct {
	uint32_t name, file, line;
} symbols_function;

typedef struct {
	uint32_t function, line;
} symbols_location;

typedef struct {
	profile *profile;
	symbols_style style;
	intern_table strings;
	ARRAY(symbols_function) functions;
	ARRAY(symbols_location) locations;
	size_t size; /* about what the tables take when encoded */
	ARRAY(uint32_t) by_string, by_function, by_frame;
	struct symbols_path *last; /* private */
} symbols;

void symbols_init(symbols *table, profile *p, symbols_style style);
uint32_t symbols_text(symbols *table, const char *text);
uint32_t symbols_string(symbols *table, string_id id);
/* Writes the stack's locations as a packed field, leaf first. */
void symbols_write_stack(symbols *table, buffer *to, int field, stack_id stack);
void symbols_write_strings(const symbols *table, buffer *to, int field);
/* A message of type (1) and unit (2), which both formats have. */
void symbols_write_value_type(symbols *table, buffer *to, int field, const char *type, const char *unit);
void symbols_free(symbols *table);

#endif
