#include "ship/backends/identity.h"

#include <string.h>

labels_id identity_set(profile *p, labels_id base, const char *key, const char *value)
{
	if (!*key || !value || !*value) {
		return base;
	}
	profile_label label = {.key = profile_add_string(p, key)};
	label.value = profile_add_string(p, value);
	return profile_add_labels(p, base, &label, 1);
}

labels_id identity_overlay(profile *p, labels_id base, labels_id top)
{
	profile_labels labels = profile_labels_at(p, top);
	return base ? profile_add_labels(p, base, labels.items, labels.count) : top;
}

labels_id identity_of_service(profile *p, labels_id labels)
{
	static const char *const keys[] = {"service", "env", "version"};
	labels_id service = 0;
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		service = identity_set(p, service, keys[i], profile_string(p, profile_label_value(p, labels, keys[i])));
	}
	return service;
}

/* Datadog takes key:value items between commas or, if there is no comma, between spaces. */
static labels_id add_datadog_tags(profile *p, labels_id labels, const char *text)
{
	char *copy = memory_strdup(text ? text : ""), *rest = copy;
	const char *separators = strchr(copy, ',') ? "," : " \t";
	for (char *item; (item = strsep(&rest, separators));) {
		char *key = strsep(&item, ":");
		labels = identity_set(p, labels, settings_trim(key), item ? settings_trim(item) : NULL);
	}
	free(copy);
	return labels;
}

/* Without any user and password. The caller frees it. */
static char *public_repository(const char *url)
{
	const char *scheme = strstr(url, "://");
	const char *host = scheme ? scheme + strlen("://") : url;
	const char *at = scheme ? memrchr(host, '@', strcspn(host, "/")) : NULL;
	return memory_printf("%.*s%s", (int) (host - url), url, at ? at + 1 : host);
}

static labels_id from_datadog(profile *p, bool with_git)
{
	labels_id labels = add_datadog_tags(p, 0, settings_variable("DD_TAGS").text);
	labels = identity_set(p, labels, "service", settings_variable("DD_SERVICE").text);
	labels = identity_set(p, labels, "env", settings_variable("DD_ENV").text);
	labels = identity_set(p, labels, "version", settings_variable("DD_VERSION").text);
	if (with_git) {
		const char *url = settings_variable("DD_GIT_REPOSITORY_URL").text;
		char *repository = public_repository(url ? url : "");
		labels = identity_set(p, labels, "git.repository_url", repository);
		labels = identity_set(p, labels, "git.commit.sha", settings_variable("DD_GIT_COMMIT_SHA").text);
		free(repository);
	}
	return labels;
}

static const char *label_of_attribute(const char *attribute)
{
	static const char *const names[][2] = {
		{"service.name", "service"},
		{"service.version", "version"},
		{"deployment.environment.name", "env"},
		{"deployment.environment", "env"},
	};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (strcmp(attribute, names[i][0]) == 0) {
			return names[i][1];
		}
	}
	return attribute;
}

static labels_id from_opentelemetry(profile *p)
{
	const char *text = settings_variable("OTEL_RESOURCE_ATTRIBUTES").text;
	char *copy = memory_strdup(text ? text : ""), *rest = copy;
	labels_id labels = 0;
	for (char *item; (item = strsep(&rest, ","));) {
		const char *key = label_of_attribute(settings_unescape(settings_trim(strsep(&item, "="))));
		labels = identity_set(p, labels, key, item ? settings_unescape(settings_trim(item)) : NULL);
	}
	free(copy);
	return identity_set(p, labels, "service", settings_variable("OTEL_SERVICE_NAME").text);
}

labels_id identity_from_environment(profile *p, const backend *kind)
{
	labels_id datadog = from_datadog(p, kind == &backend_datadog);
	labels_id opentelemetry = from_opentelemetry(p);
	return kind == &backend_datadog ? identity_overlay(p, opentelemetry, datadog)
									: identity_overlay(p, datadog, opentelemetry);
}
