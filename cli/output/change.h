/* Words for the differences of a comparison. */
#ifndef SONDE_OUTPUT_CHANGE_H
#define SONDE_OUTPUT_CHANGE_H

#include "analysis/comparison.h"
#include "output/terminal/amounts.h"

static inline scale change_scale(const comparison *c)
{
	return (scale){.type = c->sides->type, .divisor = c->per_request};
}

units_text change_amount(const comparison *c, difference of); /* +1.5 ms */
units_text change_share(difference of); /* +12.0%, new, gone */
screen_style change_style(difference of);
/* A sentence on what grew. The caller frees it. */
char *change_blame(const comparison *c);

#endif
