/* A segment is judged whole, then by the parts between its dots, then by its words. */
#include "fold.h"
#include "escapes.h"
#include "token.h"

#define UUID_LENGTH 36

/* The kinds of character, a bit each. */
enum {
	DIGIT = 1 << 0,
	HEX_LETTER = 1 << 1,
	LETTER = 1 << 2,
	DASH = 1 << 3,
	DOT = 1 << 4,
	SLASH = 1 << 5,
	AT_SIGN = 1 << 6,
	EQUALS = 1 << 7,
	OTHER = 1 << 8,
	NOT_IN_WORDS = DASH | DOT | SLASH | AT_SIGN | EQUALS | OTHER,
};

static inline unsigned kind_of(int c)
{
	if (sonde_is_letter(c)) {
		return (c | 0x20) <= 'f' ? HEX_LETTER : LETTER;
	}
	switch (c) {
		case '-':
			return DASH;
		case '.':
			return DOT;
		case '/':
			return SLASH;
		case '@':
			return AT_SIGN;
		case '=':
			return EQUALS;
		default:
			return sonde_is_digit(c) ? DIGIT : OTHER;
	}
}

typedef struct {
	sonde_text text;
	unsigned kinds; /* that the text has */
	sonde_text separator; /* after the text; empty at the end */
} piece;

/* Takes from `rest` all up to a character of one of these kinds, and that character. */
static piece take(sonde_text *rest, unsigned separators)
{
	const char *start = rest->bytes, *end = start + rest->length, *at = start, *next = start;
	unsigned kinds = 0;

	for (; at < end; at = next) {
		unsigned kind = kind_of(sonde_unescape(&next, end));
		if (kind & separators) {
			break;
		}
		kinds |= kind;
	}
	*rest = sonde_text_between(next, end);
	return (piece){sonde_text_between(start, at), kinds, sonde_text_between(at, next)};
}

static bool is_only(piece part, unsigned kinds)
{
	return (part.kinds & ~kinds) == 0;
}

/* NULL if it looks like a name. */
static const char *placeholder(piece part, sonde_folding folding)
{
	size_t length = part.text.length;

	if (length < SONDE_TOKEN_MIN && (folding == SONDE_FOLD_SECRETS || !(part.kinds & DIGIT))) {
		return NULL;
	}
	if (((part.kinds & DIGIT) && is_only(part, DIGIT | DASH)) ||
		(length == UUID_LENGTH && (part.kinds & DASH) && is_only(part, DIGIT | HEX_LETTER | DASH))) {
		return SONDE_FOLDED_ID;
	}
	return (length >= 7 && is_only(part, DIGIT | HEX_LETTER)) || sonde_is_token(part.text) ? SONDE_FOLDED_HASH : NULL;
}

static void add_either(sonde_draft *draft, const char *folded, sonde_text text)
{
	sonde_draft_add(draft, folded ? sonde_text_of(folded) : text);
}

/* A name may hold a long number or a token, as "18274-a-title" does. */
static void add_part(sonde_draft *draft, piece part, sonde_folding folding)
{
	const char *folded = placeholder(part, folding);

	if (folded || !(part.kinds & NOT_IN_WORDS) || (!(part.kinds & DIGIT) && part.text.length <= SONDE_TOKEN_MIN)) {
		add_either(draft, folded, part.text);
		return;
	}
	const char *kept = part.text.bytes;
	for (sonde_text rest = part.text; rest.length > 0;) {
		piece word = take(&rest, NOT_IN_WORDS);
		if (word.text.length >= 4 && (folded = placeholder(word, folding))) {
			sonde_draft_add(draft, sonde_text_between(kept, word.text.bytes));
			sonde_draft_add(draft, sonde_text_of(folded));
			kept = word.separator.bytes;
		}
	}
	sonde_draft_add(draft, sonde_text_between(kept, part.text.bytes + part.text.length));
}

/* Encoded slashes may be base64's own. */
static void add_slashed(sonde_draft *draft, piece part, sonde_folding folding)
{
	if (!(part.kinds & SLASH)) {
		add_part(draft, part, folding);
	} else if (sonde_is_token(part.text)) {
		sonde_draft_add(draft, sonde_text_of(SONDE_FOLDED_HASH));
	} else {
		for (sonde_text rest = part.text; rest.length > 0;) {
			piece between = take(&rest, SLASH);
			add_part(draft, between, folding);
			sonde_draft_add(draft, (sonde_text){"/", between.separator.length > 0});
		}
	}
}

/* As in "app.3f9a1c2e.js". */
static void add_dotted(sonde_draft *draft, piece name, sonde_folding folding)
{
	if (!(name.kinds & DOT)) {
		add_slashed(draft, name, folding);
		return;
	}
	for (sonde_text rest = name.text; rest.length > 0;) {
		piece part = take(&rest, DOT);
		/* The end of a version, as in "v1.2", is no id. */
		if (part.text.length <= 2 && part.text.bytes > name.text.bytes) {
			sonde_draft_add(draft, part.text);
		} else {
			add_slashed(draft, part, folding);
		}
		sonde_draft_add(draft, part.separator);
	}
}

/* A handle, such as "@scope", is none. */
static bool is_address(sonde_text segment)
{
	piece before = take(&segment, AT_SIGN);
	return before.separator.length > 0 && (before.text.length > 0 || take(&segment, AT_SIGN).separator.length > 0);
}

/* Base64 of a JSON object starts so: a JWT, or a signed or encrypted payload. */
static bool is_encoded_object(sonde_text segment)
{
	return segment.length >= SONDE_TOKEN_MIN && memcmp(segment.bytes, "eyJ", 3) == 0;
}

void sonde_fold_segment(sonde_draft *draft, sonde_text segment, sonde_folding folding)
{
	sonde_text value = segment;
	piece name = take(&value, EQUALS);

	if (((name.kinds & AT_SIGN) || value.length > 0) && is_address(segment)) {
		sonde_draft_add(draft, sonde_text_of(SONDE_FOLDED_ID));
		return;
	}
	bool padded = name.separator.length > 0 && (value.length == 0 || sonde_text_equals(value, name.separator));
	if (is_encoded_object(segment) || (padded && sonde_is_token(segment))) {
		sonde_draft_add(draft, sonde_text_of(SONDE_FOLDED_HASH));
		return;
	}
	add_dotted(draft, name, folding);
	/* Parameters or a query that were encoded into the path. */
	if (name.separator.length > 0) {
		sonde_draft_add(draft, name.separator);
		add_either(draft, value.length > 0 ? SONDE_FOLDED_ID : NULL, value);
	}
}
