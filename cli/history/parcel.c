#include "history/parcel.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>
#include <zstd.h>

#include "util/message.h"

#define CHECKSUM_SIZE 8
#define EFFORT 3

static uint64_t checksum_of(const char *parcel, size_t length, uint64_t seal)
{
	return htole64(XXH3_64bits_withSeed(parcel + CHECKSUM_SIZE, length - CHECKSUM_SIZE, seal));
}

buffer parcel_pack(const buffer *records, uint64_t seal)
{
	buffer parcel = {0};
	size_t room = ZSTD_compressBound(records->length);
	char *start = buffer_extend(&parcel, CHECKSUM_SIZE + room);
	size_t length = ZSTD_compress(start + CHECKSUM_SIZE, room, records->data, records->length, EFFORT);
	if (ZSTD_isError(length)) {
		message_die("cannot compress: %s", ZSTD_getErrorName(length));
	}
	buffer_truncate(&parcel, CHECKSUM_SIZE + length);
	memcpy(start, &(uint64_t){checksum_of(start, parcel.length, seal)}, CHECKSUM_SIZE);
	return parcel;
}

bool parcel_fetch(buffer *to, sqlite3_stmt *row, int column, uint64_t seal)
{
	const char *bytes = sqlite3_column_blob(row, column);
	size_t length = (size_t) sqlite3_column_bytes(row, column);
	bool whole = length > CHECKSUM_SIZE &&
		memcmp(bytes, &(uint64_t){checksum_of(bytes, length, seal)}, CHECKSUM_SIZE) == 0 &&
		ZSTD_getFrameContentSize(bytes + CHECKSUM_SIZE, length - CHECKSUM_SIZE) <= PARCEL_SIZE_MAX;
	if (whole) {
		buffer_add(to, bytes, length);
	}
	return whole;
}

size_t parcel_length(const buffer *parcel)
{
	return ZSTD_getFrameContentSize(parcel->data + CHECKSUM_SIZE, parcel->length - CHECKSUM_SIZE);
}

bool parcel_unpack(const buffer *parcel, buffer *records)
{
	size_t length = parcel_length(parcel);
	buffer_truncate(records, 0);
	char *to = buffer_extend(records, length);
	return ZSTD_decompress(to, length, parcel->data + CHECKSUM_SIZE, parcel->length - CHECKSUM_SIZE) == length;
}
