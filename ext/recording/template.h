/* What the writer learns of a template from the disk, so that a reader needs neither its source nor its compiled form.
 * Of the text, only a checksum is kept. Writer thread only. */
#ifndef SONDE_TEMPLATE_H
#define SONDE_TEMPLATE_H

#include "message.h"

typedef struct {
	uint32_t checksum; /* of the source that the lines refer to, or 0 */
	void *memory; /* that a view's parts point into; the caller gives it to sonde_arena_free() */
} sonde_template;

/* `parts` are a function's. 0 if it is no template's; else a number that changes when the file that is read for it
 * does.
 */
uint64_t sonde_template_stamp(const sonde_text *parts);
/* For Blade, fills in the template's parts. `last_line` is that of the compiled file as PHP ran it, or 0. */
sonde_template sonde_template_read(sonde_text *parts, uint32_t last_line);
/* The template's line for a line of its compiled form, or 0. */
uint32_t sonde_template_line(sonde_text pairs, uint32_t line);

#endif
