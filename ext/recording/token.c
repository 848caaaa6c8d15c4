/* A text is priced twice, in quarter bits: as words, and as characters drawn evenly from the alphabet that it uses. The
 * cheaper is the likelier. Counting digits or capitals would not do, since a token may have neither. */
#include "token.h"
#include "escapes.h"
#include "letter_pairs.h"

#define EDGE 26
/* How much dearer it must be as words. More keeps more names, and more tokens too. */
#define MARGIN 8
/* Words of one case with symbols between them are far more often a slug. */
#define SLUG_MARGIN 40
/* Less than a token, whose first characters may have passed for a word. */
#define STRETCH_MIN 14

typedef enum {
	LOWER,
	CAPITAL,
	DIGIT,
	SYMBOL,
	CAPITALS, /* a capital after another */
} kind;

enum {
	BOTH_CASES = 1 << LOWER | 1 << CAPITAL,
	EVERY_KIND = BOTH_CASES | 1 << DIGIT | 1 << SYMBOL,
};

typedef struct {
	size_t count;
	size_t as_words;
	unsigned kinds; /* a bit for each in use */
} stretch;

/* The price of a kind (column) after another (row), beside that of the letters. */
static const uint8_t kind_pairs[][CAPITALS] = {
	[LOWER] = {0, 4, 26, 2},
	[CAPITAL] = {0, 10, 26, 6},
	[DIGIT] = {18, 12, 15, 4},
	[SYMBOL] = {2, 6, 20, 12},
	[CAPITALS] = {10, 0, 26, 2},
};

/* The price of a random character, by a bit for each kind in use: 26 letters of each case, 10 digits and 2 symbols. */
static const float alphabets[] = {
	0, 18.8F, 18.8F, 22.8F, 13.3F, 20.7F, 20.7F, 23.8F, 4, 19.2F, 19.2F, 23, 14.3F, 21, 21, 24};

static kind kind_of(int c)
{
	if (sonde_is_letter(c)) {
		return sonde_is_lower(c) ? LOWER : CAPITAL;
	}
	return sonde_is_digit(c) ? DIGIT : SYMBOL;
}

static inline void extend(stretch *part, kind added, unsigned price)
{
	part->count++;
	part->as_words += price;
	part->kinds |= 1U << added;
}

static inline float excess(stretch part, unsigned kinds)
{
	return (float) part.as_words - (float) part.count * alphabets[kinds];
}

static bool is_random(stretch whole)
{
	bool slug = whole.kinds == (1 << LOWER | 1 << SYMBOL) || whole.kinds == (1 << CAPITAL | 1 << SYMBOL);

	return whole.count >= SONDE_TOKEN_MIN && (whole.kinds & BOTH_CASES) &&
		excess(whole, whole.kinds) > (slug ? SLUG_MARGIN : MARGIN);
}

/* Its dashes hide base64url among the words of a slug, and enough words would outweigh it. */
static inline bool is_base64url(stretch part)
{
	return part.count >= STRETCH_MIN && (part.kinds & BOTH_CASES) == BOTH_CASES && excess(part, EVERY_KIND) > MARGIN;
}

bool sonde_is_token(sonde_text text)
{
	stretch whole = {0}, since_words = {0};
	unsigned last_letter = EDGE;
	kind last = SYMBOL;

	if (text.length < SONDE_TOKEN_MIN) {
		return false;
	}
	for (const char *at = text.bytes, *end = at + text.length; at < end;) {
		int c = sonde_unescape(&at, end);
		if (c > '~') {
			return false;
		}
		kind now = kind_of(c);
		unsigned letter = now <= CAPITAL ? (c | 0x20) - 'a' : EDGE, price = kind_pairs[last][now];

		if (last == LOWER && now == CAPITAL) {
			price += letter_pairs[last_letter][EDGE] + letter_pairs[EDGE][letter];
		} else if (last_letter != EDGE || letter != EDGE) {
			price += letter_pairs[last_letter][letter];
		}
		extend(&whole, now, price);
		extend(&since_words, now, price);
		if (now == SYMBOL && is_base64url(since_words)) {
			return true;
		}
		if (now == SYMBOL && excess(since_words, EVERY_KIND) < 0) {
			since_words = (stretch){0};
		}
		last = now == CAPITAL && (last == CAPITAL || last == CAPITALS) ? CAPITALS : now;
		last_letter = letter;
	}
	return is_random(whole) || is_base64url(since_words);
}
