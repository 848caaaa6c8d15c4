/* Tells random tokens from names that people chose. Any thread. docs/privacy.md says how well. */
#ifndef SONDE_TOKEN_H
#define SONDE_TOKEN_H

#include "base.h"

/* In anything shorter, chance spells a word too often. */
#define SONDE_TOKEN_MIN 16

/* The text may be percent-encoded. */
bool sonde_is_token(sonde_text text);

#endif
