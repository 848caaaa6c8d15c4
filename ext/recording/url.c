#include "url.h"
#include "escapes.h"
#include "token.h"

/* Bounds the work on a path of many segments, each of which might begin one. */
#define BASE64_MAX 512

static bool ends_path(char c)
{
	return c == '?' || c == '#' || c == ';';
}

static const char *path_end(const char *at, const char *end)
{
	while (at < end && !ends_path(*at)) {
		at++;
	}
	return at;
}

static const char *segment_end(const char *at, const char *end)
{
	while (at < end && *at != '/' && !ends_path(*at)) {
		at++;
	}
	return at;
}

static bool holds(const char *at, const char *end, char c)
{
	return at < end && memchr(at, c, end - at);
}

sonde_text sonde_url_method(const char *method)
{
	sonde_text word = {method, 0};

	while (sonde_is_letter(method[word.length]) || method[word.length] == '-') {
		word.length++;
	}
	bool is_word = !method[word.length] && word.length <= SONDE_METHOD_MAX && !sonde_is_token(word);
	return is_word ? word : sonde_text_of(SONDE_HIDDEN);
}

size_t sonde_url_scheme(sonde_text url)
{
	const char *at = url.bytes, *end = at + url.length;

	while (at < end && (sonde_is_letter(*at) || sonde_is_digit(*at) || *at == '+' || *at == '-' || *at == '.')) {
		at++;
	}
	return at > url.bytes && end - at >= 3 && memcmp(at, "://", 3) == 0 ? at + 3 - url.bytes : 0;
}

static bool ends_in_port(const char *start, const char *end)
{
	const char *at = end;

	while (at > start && sonde_is_digit(at[-1])) {
		at--;
	}
	return at > start && at < end && at[-1] == ':';
}

/* A wrapper parses its URLs as it likes, so a password may hold any character unescaped, and a path or query an "@". */
bool sonde_url_skip_credentials(sonde_text *rest, bool cut)
{
	const char *start = rest->bytes, *end = start + rest->length, *first = segment_end(start, end);
	const char *sign = memrchr(start, '@', rest->length), *mark = path_end(first, end);
	bool has_sign = holds(start, first, '@'), has_user = first < end && *first == ';' && sign;

	if (!(has_sign || has_user || holds(start, first, ':')) || (!sign && !cut)) {
		return true;
	}
	/* The last "@" may lie beyond the cut, or in a query. */
	const char *first_sign = memchr(start, '@', rest->length);
	bool spans_query = sign && (holds(first_sign, sign, '?') || holds(first_sign, sign, '#'));
	if (cut || spans_query || (mark < sign && (has_sign || mark > first || holds(mark, sign, '=')))) {
		*rest = sonde_text_between(end, end);
		return false;
	}
	/* Or in the path, after a host that looks whole. */
	bool clear = sign < first || !(holds(first_sign, sign, '/') || ends_in_port(start, first));
	*rest = sonde_text_between(clear ? sign + 1 : segment_end(sign, end), end);
	return clear;
}

static bool is_base64(int c)
{
	return sonde_is_letter(c) || sonde_is_digit(c) || c == '+' || c == '/';
}

static bool may_be_padded(const char *at, const char *end)
{
	const char *query = memchr(at, '?', end - at);
	return holds(at, query ? query : end, '=') || holds(at, query ? query : end, '%');
}

/* Base64 has slashes of its own, and only its padding tells how far it reaches. Returns its end, or NULL. */
static const char *padded_token_end(const char *start, const char *end)
{
	const char *at = start;
	size_t count = 0, padding = 0;

	while (at < end && sonde_is_lower(*at)) {
		at++;
	}
	if (at - start >= 3 && at < end && *at == '/') {
		return NULL; /* a word of the route */
	}
	for (at = start; at < end && !ends_path(*at) && !(padding && *at == '/'); count++) {
		int c = sonde_unescape(&at, end);
		if (count == BASE64_MAX || (c != '=' && (padding || !is_base64(c)))) {
			return NULL;
		}
		padding += c == '=';
	}
	return padding && count % 4 == 0 && sonde_is_token(sonde_text_between(start, at)) ? at : NULL;
}

/* A path that was encoded whole, as a query's value is, has its segments between "%2F". After "=" or ":" they may be a
 * value's or a password's. Returns the segment's end, and sets `next` past the slash. */
static const char *encoded_segment_end(const char *at, const char *end, const char **next)
{
	for (*next = at; at < end; at = *next) {
		int c = sonde_unescape(next, end);
		if (c == '/') {
			return at;
		}
		if (c == '=' || c == ':') {
			break;
		}
	}
	return *next = end;
}

static void add_encoded_path(sonde_draft *draft, const char *at, const char *end, sonde_folding folding)
{
	for (const char *next; at < end; at = next) {
		const char *stop = encoded_segment_end(at, end, &next);
		sonde_fold_segment(draft, sonde_text_between(at, stop), folding);
		sonde_draft_add(draft, (sonde_text){"/", stop < next});
	}
}

void sonde_url_add_path(sonde_draft *draft, sonde_text rest, bool cut, sonde_folding folding)
{
	const char *at = rest.bytes, *end = at + rest.length, *second = at;
	bool encoded = at < end && *at == '%' && sonde_unescape(&second, end) == '/';
	bool padded = may_be_padded(at, end);

	if (at < end && *at == '/') {
		sonde_draft_add(draft, (sonde_text){at++, 1});
	}
	while (at < end && draft->at < draft->end) {
		const char *token = padded ? padded_token_end(at, end) : NULL, *stop = token ? token : segment_end(at, end);

		if (cut && stop == end) {
			return; /* too little of a token may be left to know it by */
		}
		if (token) {
			sonde_draft_add(draft, sonde_text_of(SONDE_FOLDED_HASH));
		} else if (encoded) {
			add_encoded_path(draft, at, stop, folding);
		} else {
			sonde_fold_segment(draft, sonde_text_between(at, stop), folding);
		}
		if (stop == end || *stop != '/') {
			return;
		}
		/* A URL inside the path, as a proxy or a cache takes it. */
		bool inner = stop > at && stop[-1] == ':' && end - stop >= 2 && stop[1] == '/';
		sonde_draft_add(draft, (sonde_text){"//", 1 + inner});
		rest = sonde_text_between(stop + 1 + inner, end);
		if (inner && !sonde_url_skip_credentials(&rest, cut)) {
			sonde_draft_add(draft, sonde_text_of(SONDE_HIDDEN));
		}
		at = rest.bytes;
	}
}
