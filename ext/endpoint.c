#include "endpoint.h"
#include "settings.h"

#include <strings.h>

static void append(sonde_endpoint *endpoint, sonde_text text)
{
	size_t length = SONDE_MIN(text.length, sizeof(endpoint->bytes) - endpoint->length);

	memcpy(endpoint->bytes + endpoint->length, text.bytes, length);
	endpoint->length += length;
}

void sonde_endpoint_set(sonde_endpoint *endpoint, sonde_text text)
{
	endpoint->length = 0;
	append(endpoint, text);
}

typedef struct {
	size_t digits, hex_letters, others, capitals, dashes;
	size_t word, longest_word; /* runs of letters and digits */
	size_t changes; /* between digits and letters */
	bool address;
} census;

static census count_characters(sonde_text part)
{
	census found = {0};
	bool was_digit = false;

	for (size_t i = 0; i < part.length; i++) {
		char c = part.bytes[i], lower = (char) (c | 0x20);
		bool digit = c >= '0' && c <= '9', letter = lower >= 'a' && lower <= 'z', capital = letter && c != lower;

		if (c == '%' && i + 2 < part.length) {
			found.address |= part.bytes[i + 1] == '4' && part.bytes[i + 2] == '0';
			i += 2;
		}
		found.digits += digit;
		found.capitals += capital;
		found.hex_letters += letter && lower <= 'f';
		found.dashes += c == '-';
		found.others += !digit && c != '-' && !(letter && lower <= 'f');
		found.address |= c == '@' && i > 0;
		found.changes += found.word > 0 && (digit || letter) && digit != was_digit;
		found.word = digit || letter ? found.word + 1 : 0;
		found.longest_word = SONDE_MAX(found.longest_word, found.word);
		was_digit = digit;
	}
	return found;
}

/* NULL if it looks like a name. */
static const char *placeholder(sonde_text part)
{
	census found = count_characters(part);

	if (found.address || (found.digits > 0 && found.hex_letters + found.others == 0)) {
		return "{id}";
	}
	if (found.others == 0 && found.dashes == 4 && part.length == 36) {
		return "{id}";
	}
	if (found.others + found.dashes == 0 && part.length >= (found.digits > 0 ? 7 : 16)) {
		return "{hash}";
	}
	/* Random tokens, such as ULIDs and signed links, switch between letters and digits more often than words do. */
	if ((found.longest_word >= 16 && found.changes >= 3) || (part.length >= 20 && found.changes >= 6) ||
		(found.longest_word >= 24 && found.capitals * 3 > found.longest_word)) {
		return "{hash}";
	}
	return NULL;
}

/* A name, with any long number that dashes or underscores set apart folded, as in "18274-a-title". */
static void append_name(sonde_endpoint *endpoint, sonde_text name)
{
	for (size_t start = 0, end; start < name.length; start = end + 1) {
		for (end = start; end < name.length && name.bytes[end] != '-' && name.bytes[end] != '_'; end++) {
		}
		sonde_text word = {name.bytes + start, end - start};
		append(
			endpoint, word.length >= 4 && count_characters(word).digits == word.length ? sonde_text_of("{id}") : word);
		append(endpoint, (sonde_text){name.bytes + end, end < name.length});
	}
}

/* Folds a path's segment whole, or else each part between its dots, as in "app.3f9a1c2e.js". */
static void append_folded_segment(sonde_endpoint *endpoint, sonde_text segment)
{
	const char *at = segment.bytes, *end = at + segment.length;

	if (count_characters(segment).address) {
		append(endpoint, sonde_text_of("{id}"));
		return;
	}
	for (bool first = true; at < end; first = false) {
		const char *dot = memchr(at, '.', end - at);
		sonde_text part = {at, (dot ? dot : end) - at};
		/* The end of a version, as in "v1.2", is no id. */
		const char *folded = first || part.length > 2 ? placeholder(part) : NULL;
		append_name(endpoint, folded ? sonde_text_of(folded) : part);
		append(endpoint, (sonde_text){".", dot != NULL});
		at += part.length + 1;
	}
}

static void append_folded_path(sonde_endpoint *endpoint, const char *at, const char *end)
{
	const char *start = at;

	while (at < end && endpoint->length < sizeof(endpoint->bytes)) {
		size_t slash = *at == '/' ? 1 : end - at >= 3 && strncasecmp(at, "%2f", 3) == 0 ? 3 : 0;
		if (!slash) {
			at++;
			continue;
		}
		append_folded_segment(endpoint, (sonde_text){start, at - start});
		append(endpoint, sonde_text_of("/"));
		start = at += slash;
	}
	append_folded_segment(endpoint, (sonde_text){start, at - start});
}

/* The last value wins, as in $_GET. */
static const char *find_value(const char *query, sonde_text key)
{
	const char *value = NULL;

	for (; *query == '?' || *query == '&'; query += 1 + strcspn(query + 1, "&#")) {
		if (strncmp(query + 1, key.bytes, key.length) == 0 && query[1 + key.length] == '=') {
			value = query + key.length + 2;
		}
	}
	return value;
}

void sonde_endpoint_from_url(sonde_endpoint *endpoint, const char *method, const char *url, const char *keys)
{
	/* A request meant for a proxy names a host, and perhaps a password, first. */
	if (strncasecmp(url, "http://", 7) == 0 || strncasecmp(url, "https://", 8) == 0) {
		url = strchr(url, '/') + 2;
		url += strcspn(url, "/?#");
	}
	const char *query = url + strcspn(url, "?#"), *separator = "?";

	sonde_endpoint_set(endpoint, (sonde_text){method, strnlen(method, 16)});
	append(endpoint, sonde_text_of(query > url ? " " : " /"));
	append_folded_path(endpoint, url, url + strcspn(url, "?#;"));

	for (sonde_text key; sonde_settings_next_item(&keys, &key);) {
		const char *value = find_value(query, key);
		if (value) {
			append(endpoint, sonde_text_of(separator));
			append(endpoint, key);
			append(endpoint, sonde_text_of("="));
			append_folded_path(endpoint, value, value + strcspn(value, "&#"));
			separator = "&";
		}
	}
}

/* Arguments are private, so only a plain lower-case word counts. */
static bool is_subcommand(const char *argument)
{
	size_t length = strspn(argument, "abcdefghijklmnopqrstuvwxyz:_-");
	return *argument >= 'a' && *argument <= 'z' && argument[length] == 0 && length <= 40;
}

void sonde_endpoint_from_command(sonde_endpoint *endpoint, int count, char *const *arguments)
{
	const char *script = count > 0 && strcmp(arguments[0], "Standard input code") != 0 ? arguments[0] : "php";
	const char *slash = strrchr(script, '/');
	int next = 1;

	sonde_endpoint_set(endpoint, sonde_text_of(slash ? slash + 1 : script));
	/* A word after any other option may be that option's value. */
	while (next < count && strncmp(arguments[next], "--", 2) == 0 && strchr(arguments[next], '=')) {
		next++;
	}
	if (next < count && is_subcommand(arguments[next])) {
		append(endpoint, sonde_text_of(" "));
		append(endpoint, sonde_text_of(arguments[next]));
	}
}
