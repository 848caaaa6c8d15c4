/* A format of `sonde export`. Each is defined as `const export_format export_format_NAME`, and listed in formats.def.
 */
#ifndef SONDE_EXPORT_EXPORT_FORMAT_H
#define SONDE_EXPORT_EXPORT_FORMAT_H

#include <stdio.h>

#include "read/query.h"

typedef struct {
	const char *name;
	bool binary; /* is not written to a terminal */
	bool all_types; /* holds every type, so that an empty one is nothing to remark on */
	bool only_time;
	unsigned keeps; /* what its aggregate must tell apart */
	/* Writes what has been read for the query. The caller checks the stream. */
	void (*write)(aggregate *data, const query *what, FILE *to);
} export_format;

#define FORMAT(name) extern const export_format export_format_##name;
#include "output/export/formats.def"
#undef FORMAT

#endif
