/* Records as history stores them: a checksum, and then a zstd frame. */
#ifndef SONDE_HISTORY_PARCEL_H
#define SONDE_HISTORY_PARCEL_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

#define PARCEL_SIZE_MAX (1 << 30)

/* `seal` is whatever of its row must not change unnoticed. */
buffer parcel_pack(const buffer *records, uint64_t seal);
/* Copies a column, if it is whole and has that seal. */
bool parcel_fetch(buffer *to, sqlite3_stmt *row, int column, uint64_t seal);
/* Both are for a parcel that was fetched. The second replaces what `records` had. */
size_t parcel_length(const buffer *parcel);
bool parcel_unpack(const buffer *parcel, buffer *records);

#endif
