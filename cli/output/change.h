/* Words for the differences of a comparison. */
#ifndef SONDE_OUTPUT_CHANGE_H
#define SONDE_OUTPUT_CHANGE_H

#include "analysis/endpoint_changes.h"
#include "output/terminal/amounts.h"

static inline scale change_scale(const comparison *c)
{
	return (scale){.type = c->sides->type, .divisor = c->strata.per_request};
}

static inline const char *change_endpoint_name(const comparison *c, const stratum *of)
{
	return profile_shown(c->names, of->name);
}

units_text change_amount(const comparison *c, difference of); /* +1.5 ms */
units_text change_share(difference of); /* +12.0%, new, gone */
screen_style change_style(difference of);

/* The caller frees these. */
/* Sentences on what grew. */
char *change_blame(const verdict *v);
/* 20 → 60 calls of SELECT …, asked for at load  Cart.php:12. NULL if the verdict names no operation. */
char *change_operation(const verdict *v);
/* testOrders: 60 → 3,060 queries */
char *change_endpoint(const endpoint_change *of);

#endif
