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

/* As "ORD20931", "bq3x9ab" or the start of a hash, but not "oauth2", "sha256" or "v1beta1". */
static bool is_code(piece word)
{
	const char *start = word.text.bytes, *end = start + word.text.length;
	size_t length = 0, digits = 0, runs = 0;
	bool has_lower = false;

	for (int c, last = 0; start < end; last = c, length++) {
		c = sonde_unescape(&start, end);
		digits += sonde_is_digit(c);
		runs += sonde_is_digit(c) && !sonde_is_digit(last);
		has_lower |= sonde_is_lower(c);
	}
	if (length >= 5 && is_only(word, DIGIT | HEX_LETTER) && (digits > 0 || !has_lower)) {
		return true;
	}
	return digits >= 4 ||
		(length >= 6 && runs >= 2 && !(*word.text.bytes == 'v' && sonde_is_digit(word.text.bytes[1])));
}

/* NULL if it looks like a name. */
static const char *placeholder(piece part, sonde_folding folding)
{
	size_t length = part.text.length;

	if (length < SONDE_TOKEN_MIN && (folding == SONDE_FOLD_SECRETS || !(part.kinds & DIGIT))) {
		return folding == SONDE_FOLD_DATA && part.kinds == HEX_LETTER && is_code(part) ? SONDE_FOLDED_ID : NULL;
	}
	if (((part.kinds & DIGIT) && is_only(part, DIGIT | DASH)) ||
		(length == UUID_LENGTH && (part.kinds & DASH) && is_only(part, DIGIT | HEX_LETTER | DASH))) {
		return SONDE_FOLDED_ID;
	}
	if ((length >= 7 && is_only(part, DIGIT | HEX_LETTER)) || sonde_is_token(part.text)) {
		return SONDE_FOLDED_HASH;
	}
	return folding == SONDE_FOLD_DATA && !(part.kinds & NOT_IN_WORDS) && is_code(part) ? SONDE_FOLDED_ID : NULL;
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
		if ((word.text.length >= 4 || folding == SONDE_FOLD_DATA) && (folded = placeholder(word, folding))) {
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

/* A name with a space, a quote or an accent is more often a person's than a programmer's. */
static bool is_prose(sonde_text name)
{
	int last = 0;

	for (const char *at = name.bytes, *end = at + name.length; at < end;) {
		int c = sonde_unescape(&at, end);
		if (c <= ' ' || c > '~' || c == '<' || c == '>' || c == '"' || c == '\'' || c == '?' ||
			(c == '+' && sonde_is_letter(last) && at < end && sonde_is_letter(*at))) {
			return true;
		}
		last = c;
	}
	return false;
}

/* An IP address, a place on a map or a list of ids, whose numbers are too short to be told one by one. */
static bool holds_numbers(piece name)
{
	size_t numbers = 0, colons = 0;
	int last = 0;

	if (!(name.kinds & DIGIT) || is_only(name, ~(HEX_LETTER | LETTER))) {
		return name.kinds & DIGIT;
	}
	for (const char *at = name.text.bytes, *end = at + name.text.length; at < end;) {
		int c = sonde_unescape(&at, end);
		numbers = sonde_is_digit(c) ? numbers + !sonde_is_digit(last) : c == '.' ? numbers : 0;
		colons += c == ':';
		if (numbers == 4 || (c == ',' && sonde_is_digit(last))) {
			return true;
		}
		last = c;
	}
	return colons >= 2 && !(name.kinds & LETTER);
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
	if (folding == SONDE_FOLD_DATA && (name.kinds & OTHER) && is_prose(name.text)) {
		sonde_draft_add(draft, sonde_text_of(SONDE_HIDDEN));
	} else if (folding == SONDE_FOLD_DATA && holds_numbers(name)) {
		sonde_draft_add(draft, sonde_text_of(SONDE_FOLDED_ID));
	} else {
		add_dotted(draft, name, folding);
	}
	/* Parameters or a query that were encoded into the path. */
	if (name.separator.length > 0) {
		sonde_draft_add(draft, name.separator);
		add_either(draft, value.length > 0 ? SONDE_FOLDED_ID : NULL, value);
	}
}
