/* The rows of format/types.h, and the kinds of sample that they are made of. */
#ifndef SONDE_STORE_TYPE_H
#define SONDE_STORE_TYPE_H

#include "format/types.h"
#include "util/units.h"

typedef enum {
#define TYPE_ID(id, ...) TYPE_##id,
	SONDE_TYPES(TYPE_ID) TYPE_COUNT
} profile_type;

typedef enum {
	UNIT_NANOSECONDS,
	UNIT_BYTES,
	UNIT_COUNT,
} profile_unit;

/* A kind is a SONDE_SAMPLE_ constant or one of these, which only an aggregate holds. Each has two values:
 * time has its duration and its number of observations, memory its bytes and blocks, an operation its calls and their
 * duration, and reading or writing its bytes and their duration. */
enum {
	KIND_REQUEST = SONDE_SAMPLE_RETAINED + 1, /* web requests and jobs; command-line runs */
	KIND_EVENT, /* duration; count */
	KIND_EVENT_VALUE,
	KIND_OPERATION_ERRORS,
	KIND_IO_CALLS, /* that read; that wrote */
	KINDS,
};

#define KINDS_OF_UNIT(id, name, unit, kinds, ...) | (UNIT_##unit == UNIT_NANOSECONDS ? (kinds) : 0)
#define KINDS_OF_SECOND(id, name, unit, kinds, value, ...) | ((value) ? (kinds) : 0)
enum {
	TIME_KINDS = 0 SONDE_TYPES(KINDS_OF_UNIT),
	PAIRED_KINDS = 0 SONDE_TYPES(KINDS_OF_SECOND), /* their second value is a type too */
	IO_KINDS = SONDE_KIND(IO_READ) | SONDE_KIND(IO_WRITE),
	CALL_KINDS = SONDE_KIND(OPERATION) | IO_KINDS, /* what the probe `operations` records */
	HEAP_KINDS = SONDE_KIND(HEAP) | SONDE_KIND(HEAP_PEAK) | SONDE_KIND(RETAINED),
};

static inline bool kind_is_in(unsigned kind, unsigned kinds)
{
	return kinds >> kind & 1;
}

/* The sum of one value over some kinds. */
typedef struct {
	unsigned kinds, value;
} measure;

typedef struct {
	const char *name;
	profile_unit unit;
	measure measure;
	const char *probe, *title, *button, *pprof_name, *callgrind_name;
} type_row;

extern const type_row types[TYPE_COUNT];

/* The names, each after a space. */
#define TYPE_NAME(id, name, ...) " " name
#define TYPE_NAMES SONDE_TYPES(TYPE_NAME)

static inline int64_t measure_of(measure what, unsigned kind, const int64_t values[2])
{
	return kind_is_in(kind, what.kinds) ? values[what.value] : 0;
}

/* `values` is by kind. */
int64_t measure_sum(measure what, const int64_t values[KINDS][2]);

/* The part of a type that samples estimate: time in the queue is measured. */
static inline measure type_sampled_measure(profile_type type)
{
	return (measure){types[type].measure.kinds & ~SONDE_KIND(QUEUE), types[type].measure.value};
}

static inline bool type_is_time(profile_type type)
{
	return types[type].unit == UNIT_NANOSECONDS;
}

/* Its total is counted, and no estimate. */
static inline bool type_is_counted(profile_type type)
{
	return types[type].measure.kinds & CALL_KINDS;
}

/* A level, such as a heap, does not add up over time or requests. */
static inline bool type_is_level(profile_type type)
{
	return types[type].measure.kinds & HEAP_KINDS;
}

/* "nanoseconds", "bytes" or "count" */
const char *type_unit_name(profile_type type);
units_text type_format(profile_type type, int64_t value);
bool type_parse(const char *text, profile_type *type);

#endif
