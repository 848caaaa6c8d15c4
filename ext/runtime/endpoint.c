#include "endpoint.h"
#include "recording/escapes.h"
#include "recording/file_name.h"
#include "recording/url.h"
#include "settings/values.h"

#define SUBCOMMAND_MAX 40

static sonde_draft begin(sonde_endpoint *endpoint)
{
	return (sonde_draft){endpoint->bytes, endpoint->bytes + sizeof(endpoint->bytes)};
}

void sonde_endpoint_set(sonde_endpoint *endpoint, sonde_text text)
{
	sonde_draft draft = begin(endpoint);

	sonde_draft_add(&draft, text);
	endpoint->length = draft.at - endpoint->bytes;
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
	sonde_draft draft = begin(endpoint);
	sonde_text rest = sonde_text_of(url);
	const char *end = url + rest.length, *separator = "?";
	size_t scheme = sonde_url_scheme(rest);
	bool clear = true;

	/* A request meant for a proxy names a host, and perhaps a password, first. */
	if (scheme) {
		rest = sonde_text_between(url + scheme, end);
		clear = sonde_url_skip_credentials(&rest, false);
		url = rest.bytes + strcspn(rest.bytes, "/?#");
	}
	const char *query = url + strcspn(url, "?#");

	sonde_draft_add(&draft, sonde_url_method(method));
	sonde_draft_add(&draft, (sonde_text){" /", query > url && clear ? 1 : 2});
	if (!clear) {
		sonde_draft_add(&draft, sonde_text_of(SONDE_HIDDEN));
	}
	sonde_url_add_path(&draft, sonde_text_between(url, end), false, SONDE_FOLD_IDS);

	for (sonde_text key; sonde_settings_next_item(&keys, &key);) {
		const char *value = find_value(query, key);
		if (value) {
			sonde_draft_add(&draft, sonde_text_of(separator));
			sonde_draft_add(&draft, key);
			sonde_draft_add(&draft, sonde_text_of("="));
			sonde_url_add_path(&draft, (sonde_text){value, strcspn(value, "&#")}, false, SONDE_FOLD_IDS);
			separator = "&";
		}
	}
	endpoint->length = draft.at - endpoint->bytes;
}

/* Arguments are private, so only a plain lower-case word counts, with no token in it. */
static bool is_subcommand(const char *argument)
{
	sonde_text word = {argument, strspn(argument, "abcdefghijklmnopqrstuvwxyz:_-")};
	char folded[SUBCOMMAND_MAX];
	sonde_draft draft = {folded, folded + sizeof(folded)};

	if (!sonde_is_lower(*argument) || argument[word.length] != 0 || word.length > SUBCOMMAND_MAX) {
		return false;
	}
	sonde_fold_segment(&draft, word, SONDE_FOLD_SECRETS);
	return sonde_text_equals(word, sonde_text_between(folded, draft.at));
}

void sonde_endpoint_from_command(sonde_endpoint *endpoint, int count, char *const *arguments)
{
	char buffer[SONDE_STRING_MAX];
	sonde_draft draft = begin(endpoint);
	int next = 1;

	/* Code that is in no file has no subcommands either. */
	if (count == 0 || strcmp(arguments[0], "Standard input code") == 0) {
		sonde_endpoint_set(endpoint, sonde_text_of("php"));
		return;
	}
	sonde_draft_add(&draft, sonde_base_name(sonde_file_name(sonde_text_of(arguments[0]), buffer)));
	/* A word after any other option may be that option's value. */
	while (next < count && strncmp(arguments[next], "--", 2) == 0 && strchr(arguments[next], '=')) {
		next++;
	}
	if (next < count && is_subcommand(arguments[next])) {
		sonde_draft_add(&draft, sonde_text_of(" "));
		sonde_draft_add(&draft, sonde_text_of(arguments[next]));
	}
	endpoint->length = draft.at - endpoint->bytes;
}
