/* Looks through a segment for one kind of record, and decodes nothing else. */
#ifndef SONDE_READ_SKIM_H
#define SONDE_READ_SKIM_H

#include "read/cursor.h"
#include "read/scan.h"

typedef bool (*skim_test)(cursor body, const void *context);

/* False if [from, to) surely has no such record that passes the test, which may be NULL. True also if it cannot tell:
 * the reader can follow a segment that has moved. */
bool skim_for_record(const catalog_segment *range, uint64_t kind, skim_test test, const void *context);

#endif
