#include "path.h"
#include "recording/escapes.h"

/* Applications ask whether a text is a file's name when it may be a key, a document or a query instead. What lies
 * between its slashes is then no name either. */
static bool is_document(sonde_text path)
{
	for (size_t i = 0; i < path.length; i++) {
		unsigned char c = path.bytes[i];
		if (c < ' ' || c == '<' || c == '>' || c == '"' || c == '?') {
			return true;
		}
	}
	return false;
}

/* The names in such a directory are likely to be made from data, whatever they look like. */
static bool holds_data(sonde_text name)
{
	static const char *const names[] = {
		"accounts", "avatars", "clients", "customers", "home", "members", "profiles", "tenants", "uploads", "users"};

	for (size_t i = 0; i < SONDE_COUNT(names); i++) {
		if (sonde_text_equals(name, sonde_text_of(names[i]))) {
			return true;
		}
	}
	return false;
}

static bool is_short(sonde_text name)
{
	return name.length == 1
		? name.bytes[0] != '.'
		: name.length == 2 && sonde_hex_value(name.bytes[0]) >= 0 && sonde_hex_value(name.bytes[1]) >= 0;
}

/* Caches spread their files by the start of a hash, as in "3c", "a/ab" and "Q/X". */
static bool is_shard(sonde_text before, sonde_text name, sonde_text after)
{
	return is_short(name) &&
		(is_short(before) || is_short(after) || (name.length == 2 && memcmp(name.bytes, "db", 2) != 0));
}

/* Empty at the end. */
static sonde_text take_name(sonde_text *rest)
{
	const char *at = rest->bytes, *end = at + rest->length;

	while (at < end && *at == '/') {
		at++;
	}
	const char *slash = at < end ? memchr(at, '/', end - at) : NULL;
	*rest = sonde_text_between(slash ? slash : end, end);
	return sonde_text_between(at, rest->bytes);
}

void sonde_path_fold(sonde_draft *draft, sonde_text path)
{
	if (is_document(path)) {
		sonde_draft_add(draft, sonde_text_of(SONDE_HIDDEN));
		return;
	}
	if (path.length == 0 || path.bytes[0] == '/') {
		sonde_draft_add(draft, sonde_text_of(path.length == 0 ? "." : "/"));
	}
	sonde_text before = {"", 0}, name = take_name(&path);

	while (name.length > 0 && draft->at < draft->end) {
		sonde_text after = take_name(&path);

		sonde_draft_add(draft, (sonde_text){"/", before.length > 0});
		if (holds_data(before) || is_shard(before, name, after)) {
			sonde_draft_add(draft, sonde_text_of(SONDE_FOLDED_ID));
		} else {
			sonde_fold_segment(draft, name, SONDE_FOLD_DATA);
		}
		before = name;
		name = after;
	}
}
