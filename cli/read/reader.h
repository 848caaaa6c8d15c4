/* Reads the ranges that a catalog names. Most verbs call query_read instead. */
#ifndef SONDE_READ_READER_H
#define SONDE_READ_READER_H

#include "read/catalog.h"
#include "read/filter.h"
#include "store/aggregate.h"

enum {
	READER_PROGRESS = 1,
	READER_WARN_DAMAGE = 2,
	READER_WARN_NO_MATCH = 4,
	READER_WARN_GONE = 8,
};

/* Delivers [from, to) of each segment. The definitions before `from` are loaded, but not interned unless used. A
 * segment with an empty range is opened only to learn how requests of an earlier range ended. A request is delivered
 * if its last record in the catalog is inside a range, so over successive ranges it comes once as finished.
 * The catalog's histories give their part: see read/blend.h. `only` may be NULL. */
void reader_read(profile *into, const catalog *from, const filter *only, const profile_visitor *visitor, int flags);
/* The same into a new aggregate, on as many threads as pay. The result does not depend on their number. */
aggregate *reader_aggregate(const aggregate_shape *shape, const catalog *from, const filter *only, int flags);

#endif
