/* The agent's settings. Each is an option --NAME or, failing that, a variable SONDE_AGENT_NAME. */
#ifndef SONDE_BACKENDS_SETTINGS_H
#define SONDE_BACKENDS_SETTINGS_H

#include <stdbool.h>

typedef enum {
	SETTING_TO,
	SETTING_URL,
	SETTING_INTERVAL,
	SETTING_STATE,
	SETTING_USER,
	SETTING_TENANT,
	SETTING_PASSWORD_FILE,
	SETTING_TOKEN_FILE,
	SETTING_HEADERS_FILE,
	SETTING_CA_FILE,
	SETTING_CERT_FILE,
	SETTING_KEY_FILE,
	SETTING_TIMEOUT,
	SETTING_RETRY_FOR,
	SETTING_MAX_AGE,
	SETTING_MAX_LABEL_VALUES,
	SETTING_MAX_DETAIL,
	SETTING_TRACE_IDS,
	SETTING_DETAILS,
	SETTING_COUNT,
} setting_id;

/* What the options gave. Zeroed, it leaves everything to the environment. */
typedef struct {
	const char *given[SETTING_COUNT];
} settings;

/* A text with the option or variable that it came from. The text is NULL if that is unset. */
typedef struct {
	const char *text, *source;
} setting;

/* Without the dashes. */
const char *settings_option(setting_id id);
setting settings_get(const settings *from, setting_id id);
/* A variable without the white space around it; an empty one is unset. The texts are never freed. */
setting settings_variable(const char *name);
/* OTEL_EXPORTER_OTLP_PROFILES_NAME, or else OTEL_EXPORTER_OTLP_NAME. */
setting settings_otlp_variable(const char *name);
/* Takes 1, true, yes and on, and their opposites. */
bool settings_flag(setting value, bool otherwise);

/* Cuts white space from the end, and returns what follows that at the start. */
char *settings_trim(char *text);
/* Undoes percent-encoding in place. A %00 stays as it is. */
char *settings_unescape(char *text);

#endif
