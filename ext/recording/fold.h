/* Puts placeholders for the ids and secrets in one segment of a URL's path. Any thread; nothing allocates. */
#ifndef SONDE_FOLD_H
#define SONDE_FOLD_H

#include "base.h"

#define SONDE_FOLDED_ID "{id}"
#define SONDE_FOLDED_HASH "{hash}"
/* Stands where the public cannot be told from the private. */
#define SONDE_HIDDEN "{hidden}"

/* A name being written. What does not fit is left out. */
typedef struct {
	char *at;
	char *end;
} sonde_draft;

static inline void sonde_draft_add(sonde_draft *draft, sonde_text text)
{
	draft->at = mempcpy(draft->at, text.bytes, SONDE_MIN(text.length, (size_t) (draft->end - draft->at)));
}

typedef enum {
	SONDE_FOLD_SECRETS, /* tokens, mail addresses and values after "=" */
	SONDE_FOLD_IDS, /* also numbers, dates and short hashes */
	SONDE_FOLD_DATA, /* also short codes, lists of numbers and prose, which programs put in the paths that they make */
} sonde_folding;

static inline sonde_text sonde_text_between(const char *start, const char *end)
{
	return (sonde_text){start, end - start};
}

/* What stays keeps its percent-encoding, but for slashes. */
void sonde_fold_segment(sonde_draft *draft, sonde_text segment, sonde_folding folding);

#endif
