#include "ship/backends/destination.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <xxhash.h>

#include "util/text.h"

#define UNIX_SCHEME "unix://"

static const backend *const backends[] = {&backend_pyroscope, &backend_datadog, &backend_otlp};

static bool has_scheme(const char *url, const char *scheme)
{
	return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

/* Quotes the URL only up to its query, and not at all if it may hold a password. */
static bool refuse_url(buffer *problem, setting url, const char *reason)
{
	buffer_printf(problem, "%s is a bad URL", url.source);
	if (!strchr(url.text, '@')) {
		buffer_printf(problem, " ('%.*s')", (int) strcspn(url.text, "?"), url.text);
	}
	buffer_printf(problem, ": %s", reason);
	return false;
}

static char *url_part(CURLU *url, CURLUPart which, unsigned flags)
{
	char *part = NULL;
	char *copy = curl_url_get(url, which, &part, flags) == CURLUE_OK ? memory_strdup(part) : NULL;
	curl_free(part);
	return copy;
}

static void add_api_path(CURLU *url, const backend *kind)
{
	char *path = url_part(url, CURLUPART_PATH, 0);
	if (!path) {
		return;
	}
	for (size_t length = strlen(path); length && path[length - 1] == '/'; length--) {
		path[length - 1] = '\0';
	}
	bool complete = text_ends_with(path, kind->path) || (kind->other_path && text_ends_with(path, kind->other_path));
	char *whole = memory_printf("%s%s", path, complete ? "" : kind->path);
	curl_url_set(url, CURLUPART_PATH, whole, 0);
	free(whole);
	free(path);
}

/* Connecting to the unspecified address reaches this machine too. */
static bool is_loopback(struct in_addr address)
{
	return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET || address.s_addr == INADDR_ANY;
}

/* By the host's spelling alone: behind a proxy, names may not resolve here. */
static bool is_local(CURLU *url)
{
	char *whole = url_part(url, CURLUPART_HOST, 0), *rest = whole;
	if (!whole) {
		return false;
	}
	rest += *rest == '[';
	const char *host = strsep(&rest, "]");
	struct in_addr v4;
	struct in6_addr v6;
	bool local;
	if (inet_pton(AF_INET6, host, &v6) == 1) {
		memcpy(&v4, &v6.s6_addr[sizeof(v6) - sizeof(v4)], sizeof(v4));
		local =
			IN6_IS_ADDR_LOOPBACK(&v6) || IN6_IS_ADDR_UNSPECIFIED(&v6) || (IN6_IS_ADDR_V4MAPPED(&v6) && is_loopback(v4));
	} else if (inet_aton(host, &v4)) {
		local = is_loopback(v4);
	} else {
		const char *dot = strrchr(host, '.');
		local = strcasecmp(dot ? dot + 1 : host, "localhost") == 0;
	}
	free(whole);
	return local;
}

static bool resolve_socket(destination *to, setting url, buffer *problem)
{
	const char *path = url.text + strlen(UNIX_SCHEME);
	if (*path != '/' || strlen(path) >= sizeof((struct sockaddr_un){0}.sun_path)) {
		return refuse_url(
			problem, url, "a socket takes an absolute path of at most 107 bytes, as in unix:///run/a.sock");
	}
	to->socket = memory_strdup(path);
	to->direct = true;
	to->url = memory_printf("http://localhost%s", to->backend->path);
	to->shown = memory_printf(UNIX_SCHEME "%s", path);
	return true;
}

static bool resolve_url(destination *to, backend_address address, buffer *problem)
{
	setting given = address.url;
	if (has_scheme(given.text, UNIX_SCHEME)) {
		return resolve_socket(to, given, problem);
	}
	if (!has_scheme(given.text, "http://") && !has_scheme(given.text, "https://")) {
		return refuse_url(problem, given, "it must start with http://, https:// or unix://");
	}
	CURLU *url = curl_url();
	CURLUcode code = curl_url_set(url, CURLUPART_URL, given.text, 0);
	if (code == CURLUE_OK) {
		to->url_user = url_part(url, CURLUPART_USER, CURLU_URLDECODE);
		to->url_password = url_part(url, CURLUPART_PASSWORD, CURLU_URLDECODE);
		curl_url_set(url, CURLUPART_USER, NULL, 0);
		curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
		curl_url_set(url, CURLUPART_FRAGMENT, NULL, 0);
		if (!address.complete) {
			add_api_path(url, to->backend);
		}
		to->direct = address.direct || is_local(url);
		to->url = url_part(url, CURLUPART_URL, 0);
		curl_url_set(url, CURLUPART_QUERY, NULL, 0);
		to->shown = url_part(url, CURLUPART_URL, 0);
	}
	curl_url_cleanup(url);
	if (code != CURLUE_OK || !to->url || !to->shown) {
		return refuse_url(problem, given,
			code == CURLUE_BAD_PORT_NUMBER ? "its port must be a number from 1 to 65535"
										   : "it has no valid host, or a character that needs percent-encoding");
	}
	if ((to->url_user || to->url_password) && to->settings.given[SETTING_URL]) {
		buffer_add_text(problem,
			"--url holds credentials, which every user can read in the list of processes; "
			"use --user with SONDE_AGENT_PASSWORD or --password-file");
		return false;
	}
	return true;
}

static bool resolve_file(const destination *to, setting *file, setting_id id, const char *otlp_name, buffer *problem)
{
	*file = settings_get(&to->settings, id);
	if (!file->text && to->backend->opentelemetry) {
		*file = settings_otlp_variable(otlp_name);
	}
	if (file->text && access(file->text, R_OK) != 0) {
		buffer_printf(problem, "cannot read '%s' (%s): %s", file->text, file->source, strerror(errno));
		return false;
	}
	return true;
}

/* The variable is often set for a tracer beside us, so it matters only when it also chose our address. */
static bool check_protocol(const destination *to, buffer *problem)
{
	setting protocol = settings_otlp_variable("PROTOCOL");
	if (to->backend->opentelemetry && to->source && text_starts_with(to->source, "OTEL_") && protocol.text &&
		strcasecmp(protocol.text, "grpc") == 0 &&
		(strstr(protocol.source, "_PROFILES_") || !strstr(to->source, "_PROFILES_"))) {
		buffer_printf(problem,
			"%s is grpc, but profiles are sent as http/protobuf; give the collector's HTTP address (usually port 4318) "
			"with --url",
			protocol.source);
		return false;
	}
	return true;
}

bool destination_is_configured(const settings *from)
{
	return settings_get(from, SETTING_TO).text != NULL;
}

bool destination_resolve(destination *to, const settings *from, buffer *problem)
{
	*to = (destination){.settings = *from};
	setting name = settings_get(from, SETTING_TO);
	if (!name.text) {
		buffer_add_text(problem, "say where to ship with --to or SONDE_AGENT_TO: " BACKEND_NAMES);
		return false;
	}
	for (size_t i = 0; i < COUNT_OF(backends); i++) {
		if (strcasecmp(name.text, backends[i]->name) == 0) {
			to->backend = backends[i];
		}
	}
	if (!to->backend) {
		buffer_printf(problem, "%s takes " BACKEND_NAMES ", not '%s'", name.source, name.text);
		return false;
	}
	backend_address address = {.url = settings_get(from, SETTING_URL)};
	if (!address.url.text && from->given[SETTING_URL]) {
		buffer_add_text(problem, "--url is empty");
		return false;
	}
	if (!address.url.text) {
		address = to->backend->address();
	}
	to->source = address.url.source;
	bool resolved = resolve_url(to, address, problem) && check_protocol(to, problem) &&
		resolve_file(to, &to->ca_file, SETTING_CA_FILE, "CERTIFICATE", problem) &&
		resolve_file(to, &to->cert_file, SETTING_CERT_FILE, "CLIENT_CERTIFICATE", problem) &&
		resolve_file(to, &to->key_file, SETTING_KEY_FILE, "CLIENT_KEY", problem);
	if (!resolved) {
		destination_free(to);
	}
	return resolved;
}

void destination_describe(const destination *to, buffer *text)
{
	buffer_printf(text, "%s at %s (%s%s)", to->backend->name, to->shown, to->source ? "from " : "the default",
		to->source ? to->source : "");
}

char *destination_state_directory(const destination *to, const char *spool)
{
	setting chosen = settings_get(&to->settings, SETTING_STATE);
	if (chosen.text) {
		return memory_strdup(chosen.text);
	}
	/* A default can differ from run to run, with what is listening, and is still the same server. */
	const char *tenant = settings_get(&to->settings, SETTING_TENANT).text;
	char *identity = memory_printf("%s %s", to->source ? to->shown : "", tenant ? tenant : "");
	uint32_t hash = (uint32_t) XXH3_64bits(identity, strlen(identity));
	free(identity);
	struct stat status;
	bool is_file = stat(spool, &status) == 0 && S_ISREG(status.st_mode);
	const char *separator = is_file || text_ends_with(spool, "/") ? "" : "/";
	return memory_printf("%s%s.agent-%s-%08" PRIx32, spool, separator, to->backend->name, hash);
}

void destination_free(destination *to)
{
	free(to->url);
	free(to->socket);
	free(to->shown);
	free(to->url_user);
	free(to->url_password);
	*to = (destination){0};
}
