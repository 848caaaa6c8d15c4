/* The types that a profile measures. The command, its pages and its completions know them only from this table. */
#ifndef SONDE_TYPES_H
#define SONDE_TYPES_H

#include "format/format.h"

/* No record holds these kinds of sample: a reader makes them of each thread's last and largest heap snapshot,
 * and of its last retention. */
enum {
	SONDE_SAMPLE_HEAP = SONDE_SAMPLE_KIND_MASK + 1,
	SONDE_SAMPLE_HEAP_PEAK,
	SONDE_SAMPLE_RETAINED,
};

#define SONDE_KIND(name) (1U << SONDE_SAMPLE_##name)
#define SONDE_WAITING_KINDS (SONDE_KIND(SLEEP) | SONDE_KIND(QUEUE))

/* A type is the sum of one value (0 or 1) over some kinds of sample. The names are released, and so is their order.
 *
 * ROW(id, name, unit, kinds, value, the probe that records it, its title, its button in a page,
 *     its name in pprof and OTLP, its name in Callgrind) */
/* clang-format off */
#define SONDE_TYPES(ROW) \
	ROW(WALL, "wall", NANOSECONDS, SONDE_KIND(CPU) | SONDE_WAITING_KINDS, 0, "time", "wall time", "Wall", \
		"wall", "Wall_ns") \
	ROW(CPU, "cpu", NANOSECONDS, SONDE_KIND(CPU), 0, "time", "CPU time", "CPU", \
		"cpu", "CPU_ns") \
	ROW(WAIT, "wait", NANOSECONDS, SONDE_WAITING_KINDS, 0, "time", "waiting time", "Wait", \
		"wait", "Wait_ns") \
	ROW(ALLOC, "alloc", BYTES, SONDE_KIND(ALLOC), 0, "alloc", "allocated memory", "Allocated", \
		"alloc_space", "Alloc_bytes") \
	ROW(ALLOC_COUNT, "alloc-count", COUNT, SONDE_KIND(ALLOC), 1, "alloc", "allocations", "Allocations", \
		"alloc_objects", "Allocations") \
	ROW(HEAP, "heap", BYTES, SONDE_KIND(HEAP), 0, "heap", "live heap", "Live heap", \
		"inuse_space", "Heap_bytes") \
	ROW(HEAP_PEAK, "heap-peak", BYTES, SONDE_KIND(HEAP_PEAK), 0, "heap", "heap at its peak", "Peak heap", \
		"peak_space", "Heap_peak_bytes") \
	ROW(EXCEPTIONS, "exceptions", COUNT, SONDE_KIND(EXCEPTION), 0, "exceptions", "exceptions", "Exceptions", \
		"exceptions", "Exceptions") \
	ROW(OPERATIONS, "operations", COUNT, SONDE_KIND(OPERATION), 0, "operations", "operations", "Operations", \
		"operations", "Operations") \
	ROW(IO_READ, "io-read", BYTES, SONDE_KIND(IO_READ), 0, "operations", "bytes read", "Read", \
		"io_read", "Read_bytes") \
	ROW(IO_WRITE, "io-write", BYTES, SONDE_KIND(IO_WRITE), 0, "operations", "bytes written", "Written", \
		"io_write", "Written_bytes") \
	ROW(RETAINED, "retained", BYTES, SONDE_KIND(RETAINED), 0, "retained", "retained memory", "Retained", \
		"retained_space", "Retained_bytes")
/* clang-format on */

#endif
