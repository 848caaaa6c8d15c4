/* What a compiled Blade view says of its source. Blade keeps no map of lines, and does not keep their numbers either.
 */
#ifndef SONDE_BLADE_H
#define SONDE_BLADE_H

#include "message.h"

/* Of each text, only so many lines with code are matched. */
#define SONDE_BLADE_LINES_MAX 4096

/* Whether a file is named as Blade names its own: by a hash. Any context. */
bool sonde_blade_may_be_view(sonde_text path);
/* The path of the source, from the end of the compiled text. Empty if that is no view. */
sonde_text sonde_blade_source_path(sonde_text compiled);
/* orders/show.blade.php for /app/resources/views/orders/show.blade.php */
sonde_text sonde_blade_name(sonde_text source_path);

typedef struct {
	struct sonde_blade_line {
		sonde_text text;
		uint64_t words; /* a bit for each */
		uint16_t number;
		int16_t earliest; /* of a source line: the first compiled one that it can have become, or -1 */
	} source[SONDE_BLADE_LINES_MAX], compiled[SONDE_BLADE_LINES_MAX];
	sonde_line_pair pairs[2 * SONDE_BLADE_LINES_MAX];
} sonde_blade_match;

/* Fills `pairs` with the lines that are beyond doubt, and returns their number. Blanks the source's comments. */
size_t sonde_blade_match_lines(sonde_blade_match *match, char *source, size_t source_length, sonde_text compiled);

#endif
