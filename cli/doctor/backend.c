/* The agent's back end, if one is set: its settings, and whether it takes a connection. Nothing is sent. */
#include <errno.h>
#include <string.h>

#include "ship/http.h"
#include "doctor/checks.h"
#include "util/units.h"

#define SERVICE_SETTINGS "/etc/default/sonde-agent"
#define TIMEOUT (5 * NS_PER_SECOND)

/* Reads the NAME=VALUE lines that systemd gives the service. False if they are there but closed. */
static bool load_service_settings(void)
{
	FILE *file = fopen(SERVICE_SETTINGS, "re");
	char *line = NULL;
	size_t capacity = 0;

	if (!file && errno == EACCES) {
		remark(REMARK_NOTE, "you may not read " SERVICE_SETTINGS);
		remark_remedy("run this with sudo to check the service's back end");
		return false;
	}
	while (file && getline(&line, &capacity, file) > 0) {
		char *value = line, *name = settings_trim(strsep(&value, "="));
		if (!value || strchr("#;", *name)) {
			continue;
		}
		value = settings_trim(value);
		size_t length = strlen(value);
		if (length >= 2 && strchr("\"'", *value) && value[length - 1] == *value) {
			value[length - 1] = '\0';
			value++;
		}
		setenv(name, value, false);
	}
	free(line);
	if (file) {
		fclose(file);
	}
	return true;
}

static void check_connection(const destination *to)
{
	agent_config config = {.to = *to, .timeout = TIMEOUT};
	http_client client;

	http_init(&client, &config);
	http_outcome outcome = http_connect(&client);
	if (outcome.verdict == HTTP_DELIVERED) {
		remark(REMARK_OK, "it takes connections; 'sonde agent --once' shows whether it takes data");
	} else {
		remark(REMARK_PROBLEM, "no connection: %s", buffer_text(&outcome.text));
		remark_remedy("%s",
			outcome.verdict == HTTP_MISCONFIGURED ? "check the address, and the certificates that the agent is given"
												  : "start the server, or correct --url or SONDE_AGENT_URL");
	}
	buffer_free(&outcome.text);
	http_free(&client);
}

void check_backend(const settings *given)
{
	destination to;
	credentials secrets = {0};
	buffer text = {0};

	remark_heading("Back end");
	if (!destination_is_configured(given) && !load_service_settings()) {
		return;
	}
	if (!destination_is_configured(given) && !given->given[SETTING_URL]) {
		remark(REMARK_OK, "none is set here, and one machine needs none");
		return;
	}
	bool resolved = destination_resolve(&to, given, &text);
	if (resolved && credentials_load(&secrets, &to, &text)) {
		destination_describe(&to, &text);
		remark(REMARK_OK, "%s", text.data);
		check_connection(&to);
	} else {
		remark(REMARK_PROBLEM, "%s", buffer_text(&text));
		remark_remedy("correct that setting; 'sonde help agent' lists them all");
	}
	if (resolved) {
		destination_free(&to);
	}
	credentials_free(&secrets);
	buffer_free(&text);
}
