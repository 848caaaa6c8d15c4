/* Which recorded functions are one function, and what it is called. docs/commands.md has the rule. */
#ifndef SONDE_STORE_IDENTITY_H
#define SONDE_STORE_IDENTITY_H

#include "store/profile.h"
#include "util/buffer.h"

/* After a read: makes every stack use one function for each identity, and gives those names that are all different.
 * Stacks keep their ids, so several may now have the same frames. */
void identity_apply(profile *p);

/* For a function that was not taken from a stack since then. */
static inline function_id identity_of(const profile *p, function_id id)
{
	return id < p->identities.count ? p->identities.items[id] : id;
}

/* Whether a collision could give the function a name that contains the text. */
bool identity_could_contain(const profile *p, function_id id, const char *text);

#endif
