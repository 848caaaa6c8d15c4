#include "ship/backends/settings.h"

#include <curl/curl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/intern.h"

static const struct {
	const char *option, *variable;
} names[SETTING_COUNT] = {
	[SETTING_TO] = {"--to", "SONDE_AGENT_TO"},
	[SETTING_URL] = {"--url", "SONDE_AGENT_URL"},
	[SETTING_INTERVAL] = {"--interval", "SONDE_AGENT_INTERVAL"},
	[SETTING_STATE] = {"--state", "SONDE_AGENT_STATE"},
	[SETTING_USER] = {"--user", "SONDE_AGENT_USER"},
	[SETTING_TENANT] = {"--tenant", "SONDE_AGENT_TENANT"},
	[SETTING_PASSWORD_FILE] = {"--password-file", "SONDE_AGENT_PASSWORD_FILE"},
	[SETTING_TOKEN_FILE] = {"--token-file", "SONDE_AGENT_TOKEN_FILE"},
	[SETTING_HEADERS_FILE] = {"--headers-file", "SONDE_AGENT_HEADERS_FILE"},
	[SETTING_CA_FILE] = {"--ca-file", "SONDE_AGENT_CA_FILE"},
	[SETTING_CERT_FILE] = {"--cert-file", "SONDE_AGENT_CERT_FILE"},
	[SETTING_KEY_FILE] = {"--key-file", "SONDE_AGENT_KEY_FILE"},
	[SETTING_TIMEOUT] = {"--timeout", "SONDE_AGENT_TIMEOUT"},
	[SETTING_RETRY_FOR] = {"--retry-for", "SONDE_AGENT_RETRY_FOR"},
	[SETTING_MAX_AGE] = {"--max-age", "SONDE_AGENT_MAX_AGE"},
	[SETTING_MAX_LABEL_VALUES] = {"--max-label-values", "SONDE_AGENT_MAX_LABEL_VALUES"},
	[SETTING_MAX_DETAIL] = {"--max-detail", "SONDE_AGENT_MAX_DETAIL"},
	[SETTING_TRACE_IDS] = {"--trace-ids", "SONDE_AGENT_TRACE_IDS"},
	[SETTING_DETAILS] = {"--details", "SONDE_AGENT_DETAILS"},
};

static const char *kept(const char *text)
{
	static intern_table texts;
	uint32_t id = intern_add(&texts, text, strlen(text));
	return texts.entries.items[id].bytes;
}

static setting trimmed(const char *text, const char *source)
{
	char *copy = memory_strdup(text ? text : "");
	const char *core = settings_trim(copy);
	setting value = {*core ? kept(core) : NULL, kept(source)};
	free(copy);
	return value;
}

const char *settings_option(setting_id id)
{
	return names[id].option + strlen("--");
}

setting settings_get(const settings *from, setting_id id)
{
	return from->given[id] ? trimmed(from->given[id], names[id].option) : settings_variable(names[id].variable);
}

setting settings_variable(const char *name)
{
	return trimmed(getenv(name), name);
}

setting settings_otlp_variable(const char *name)
{
	char variable[80];
	snprintf(variable, sizeof(variable), "OTEL_EXPORTER_OTLP_PROFILES_%s", name);
	if (!settings_variable(variable).text) {
		snprintf(variable, sizeof(variable), "OTEL_EXPORTER_OTLP_%s", name);
	}
	return settings_variable(variable);
}

bool settings_flag(setting value, bool otherwise)
{
	static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
	for (size_t i = 0; value.text && i < COUNT_OF(words); i++) {
		if (strcasecmp(value.text, words[i]) == 0) {
			return i % 2;
		}
	}
	return otherwise;
}

char *settings_trim(char *text)
{
	static const char blank[] = " \t\r\n";
	for (size_t length = strlen(text); length && strchr(blank, text[length - 1]); length--) {
		text[length - 1] = '\0';
	}
	return text + strspn(text, blank);
}

char *settings_unescape(char *text)
{
	int length;
	char *plain = curl_easy_unescape(NULL, text, 0, &length);
	if (plain && strlen(plain) == (size_t) length) {
		memcpy(text, plain, (size_t) length + 1);
	}
	curl_free(plain);
	return text;
}
