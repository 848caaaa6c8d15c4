#include "output/export/otlp_route.h"

#include <string.h>

static string_id method_name(profile *p, const char *text, size_t length)
{
	static const char *const known[] = {
		"CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"};
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (strlen(known[i]) == length && memcmp(known[i], text, length) == 0) {
			return profile_add_string(p, known[i]);
		}
	}
	return profile_add_string(p, "_OTHER");
}

/* A question mark starts a query only before a key and `=`. In `/users/{id?}` it is part of the template. */
static size_t path_length(const char *path)
{
	const char *mark = strchr(path, '?');
	while (mark && mark[1 + strcspn(mark + 1, "=/?}")] != '=') {
		mark = strchr(mark + 1, '?');
	}
	return mark ? (size_t) (mark - path) : strlen(path);
}

/* An endpoint is `METHOD /path`, unless the application has named it. A label that the application set wins. */
static labels_id add_route(profile *p, labels_id labels)
{
	string_id endpoint = profile_label_value(p, labels, "endpoint");
	const char *text = profile_string(p, endpoint);
	size_t method_length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-");
	const char *path = method_length && text[method_length] == ' ' ? text + method_length + 1 : text;
	if (*path != '/') {
		return labels;
	}
	profile_label changes[3];
	size_t count = 0;
	if (path != text && !profile_label_value(p, labels, "http.request.method")) {
		string_id method = method_name(p, text, method_length);
		changes[count++] = (profile_label){profile_add_string(p, "http.request.method"), method};
	}
	if (!profile_label_value(p, labels, "http.route")) {
		string_id route = profile_add_bytes(p, path, path_length(path));
		changes[count++] = (profile_label){profile_add_string(p, "http.route"), route};
		if (route == endpoint) {
			changes[count++] = (profile_label){.key = profile_add_string(p, "endpoint")};
		}
	}
	return count ? profile_add_labels(p, labels, changes, count) : labels;
}

labels_id otlp_route_labels(profile *p, map *known, labels_id labels)
{
	uint64_t *answer = map_at(known, labels);
	if (!*answer) {
		*answer = (uint64_t) add_route(p, labels) + 1;
	}
	return (labels_id) (*answer - 1);
}
