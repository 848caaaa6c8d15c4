#include "file_name.h"
#include "escapes.h"
#include "url.h"

#define EVAL_SUFFIX ") : eval()'d code"
#define RESOURCE "/resource="

/* These take the path of a local file, or another URL. */
static const char *const local_schemes[] = {"phar://", "file://", "zip://", "compress.zlib://", "compress.bzip2://"};

/* `start` is in lower case. Not strncasecmp(), which follows the application's locale. */
static bool starts_with(sonde_text text, const char *start)
{
	size_t i = 0;

	while (start[i] && i < text.length && (text.bytes[i] | (sonde_is_letter(start[i]) ? 0x20 : 0)) == start[i]) {
		i++;
	}
	return !start[i];
}

static bool is_url(sonde_text name)
{
	return sonde_url_scheme(name) > 0 || starts_with(name, "data:");
}

static bool has_local_scheme(sonde_text url)
{
	for (size_t i = 0; i < SONDE_COUNT(local_schemes); i++) {
		if (starts_with(url, local_schemes[i])) {
			return true;
		}
	}
	return false;
}

/* Where "(3) : eval()'d code" begins, of which there is one for each level. */
static const char *evals_start(sonde_text name)
{
	const char *end = name.bytes + name.length;
	size_t size = strlen(EVAL_SUFFIX);

	while ((size_t) (end - name.bytes) > size && memcmp(end - size, EVAL_SUFFIX, size) == 0) {
		const char *line = end - size - 1;
		while (line > name.bytes && sonde_is_digit(*line)) {
			line--;
		}
		if (*line != '(') {
			break;
		}
		end = line;
	}
	return end;
}

/* Takes off the outermost wrapper. Returns the path or URL that it wraps, which is empty if there is none. */
static sonde_text add_wrapper(sonde_draft *draft, sonde_text url, bool cut)
{
	const char *end = url.bytes + url.length;
	sonde_text rest = sonde_text_between(url.bytes + sonde_url_scheme(url), end), none = {end, 0};

	if (starts_with(url, "data:")) {
		sonde_draft_add(draft, sonde_text_of("data:" SONDE_HIDDEN));
		return none;
	}
	/* The names of filters can carry their keys. */
	if (starts_with(url, "php://filter/")) {
		const char *found = memmem(url.bytes, url.length, RESOURCE, strlen(RESOURCE));
		sonde_draft_add(draft, sonde_text_of(found ? "php://filter" RESOURCE : "php://filter/" SONDE_HIDDEN));
		return found ? sonde_text_between(found + strlen(RESOURCE), end) : none;
	}
	sonde_draft_add(draft, sonde_text_between(url.bytes, rest.bytes));
	if (has_local_scheme(url) || is_url(rest)) {
		return rest;
	}
	if (!sonde_url_skip_credentials(&rest, cut)) {
		sonde_draft_add(draft, sonde_text_of(SONDE_HIDDEN));
	}
	sonde_url_add_path(draft, rest, cut, SONDE_FOLD_SECRETS);
	return none;
}

static sonde_text clean(sonde_text name, bool cut, char *buffer)
{
	if (!is_url(name)) {
		return name;
	}
	sonde_draft draft = {buffer, buffer + SONDE_STRING_MAX - (cut ? 3 : 0)};
	/* A name that was cut for a ring has dots in its last three bytes, and must come out like one that was not. */
	const char *end = cut ? name.bytes + SONDE_MIN(name.length, SONDE_STRING_MAX) - 3 : evals_start(name);
	sonde_text rest = sonde_text_between(name.bytes, end);

	while (is_url(rest)) {
		rest = add_wrapper(&draft, rest, cut);
	}
	sonde_draft_add(&draft, rest);
	draft.end = buffer + SONDE_STRING_MAX;
	sonde_draft_add(&draft, cut ? sonde_text_of("...") : sonde_text_between(end, name.bytes + name.length));
	return sonde_text_between(buffer, draft.at);
}

sonde_text sonde_file_name(sonde_text name, char *buffer)
{
	return clean(name, name.length >= SONDE_STRING_MAX, buffer);
}

sonde_text sonde_cut_file_name(sonde_text name, char *buffer)
{
	return clean(name, true, buffer);
}

sonde_text sonde_base_name(sonde_text name)
{
	const char *slash = memrchr(name.bytes, '/', name.length);
	return slash ? sonde_text_between(slash + 1, name.bytes + name.length) : name;
}
