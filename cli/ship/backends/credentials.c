#include "ship/backends/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>

#include "util/files.h"
#include "util/text.h"

#define FILE_SIZE_MAX 65536
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define NAME_CHARACTERS ALPHANUMERIC "!#$%&'*+-.^_`|~"
#define REDACTED "[redacted]"

/* A secret's text, which is the reader's to free. */
typedef struct {
	char *text;
	const char *source;
} secret;

char *credentials_read_file(const char *path, const char **reason)
{
	buffer content = {0};
	buffer_extend(&content, 0);
	*reason = NULL;
	if (!files_read(open(path, O_RDONLY | O_CLOEXEC), FILE_SIZE_MAX, &content)) {
		*reason = errno == EFBIG ? "it is larger than 64 KiB" : strerror(errno);
	} else if (strlen(content.data) != content.length) {
		*reason = "it is not UTF-8 text";
	}
	const char *text = settings_trim(content.data + (text_starts_with(content.data, BYTE_ORDER_MARK) ? 3 : 0));
	*reason = *reason || *text ? *reason : "it is empty";
	char *copy = *reason ? NULL : memory_strdup(text);
	buffer_free(&content);
	return copy;
}

static bool read_file(secret *into, setting path, buffer *problem)
{
	const char *reason;
	*into = (secret){credentials_read_file(path.text, &reason), path.source};
	if (reason) {
		buffer_printf(problem, "cannot use '%s' (%s): %s", path.text, path.source, reason);
	}
	return !reason;
}

static bool read_secret(secret *into, const destination *to, setting_id file, const char *variable, buffer *problem)
{
	setting path = settings_get(&to->settings, file);
	if (path.text) {
		return read_file(into, path, problem);
	}
	setting value = settings_variable(variable);
	*into = (secret){value.text ? memory_strdup(value.text) : NULL, value.source};
	return true;
}

static void add_secret(credentials *to, const char *text)
{
	if (*text) {
		ARRAY_PUSH(to->secrets, memory_strdup(text));
	}
}

/* Replaces an earlier header of that name. Fails if either part could break out of the header. */
static bool set_header(credentials *to, const char *name, const char *value)
{
	size_t length = strlen(name);
	if (!length || name[strspn(name, NAME_CHARACTERS)]) {
		return false;
	}
	for (const char *at = value; *at; at++) {
		if ((unsigned char) *at < ' ' && *at != '\t') {
			return false;
		}
	}
	size_t i = 0;
	while (i < to->headers.count &&
		(strncasecmp(to->headers.items[i], name, length) != 0 || to->headers.items[i][length] != ':')) {
		i++;
	}
	char **header = ARRAY_AT(to->headers, i);
	free(*header);
	*header = memory_printf("%s: %s", name, value);
	return true;
}

static bool add_item(credentials *to, char *item, char separator, bool is_secret)
{
	char *value = strchr(item, separator);
	if (!value) {
		return false;
	}
	*value++ = '\0';
	value = settings_trim(separator == '=' ? settings_unescape(value) : value);
	if (is_secret) {
		const char *space = strrchr(value, ' '); /* after a scheme such as Bearer */
		add_secret(to, value);
		add_secret(to, space ? space + 1 : "");
	}
	return set_header(to, settings_trim(item), value);
}

/* Each line is "Name: value" or, as in OpenTelemetry's variable, "name=value,name=value" with percent-encoding. */
static bool add_headers(credentials *to, const char *text, bool is_secret)
{
	char *copy = memory_strdup(text ? text : ""), *lines = copy;
	bool good = true;
	for (char *line; good && (line = strsep(&lines, "\n"));) {
		line = settings_trim(line);
		if (*line == '#') {
			continue;
		}
		if (line[strcspn(line, ":=")] == ':') {
			good = add_item(to, line, ':', is_secret);
			continue;
		}
		for (char *item; good && (item = strsep(&line, ","));) {
			good = !*settings_trim(item) || add_item(to, item, '=', is_secret);
		}
	}
	free(copy);
	return good;
}

static bool add_header_list(credentials *to, const char *text, const char *source, buffer *problem)
{
	bool good = add_headers(to, text, true);
	if (!good) {
		buffer_printf(problem, "%s takes lines of 'Name: value', or name=value pairs between commas", source);
	}
	return good;
}

static bool add_single(
	credentials *to, const char *name, const char *scheme, const char *text, const char *source, buffer *problem)
{
	if (!text) {
		return true;
	}
	char *value = memory_printf("%s%s", text_starts_with(text, scheme) ? "" : scheme, text);
	bool good = set_header(to, name, value);
	if (!good) {
		buffer_printf(problem, "%s must be one line, without control characters", source);
	}
	if (*scheme) {
		add_secret(to, value + strlen(scheme));
	}
	free(value);
	return good;
}

static bool add_basic(credentials *into, const destination *to, secret password, secret token, buffer *problem)
{
	setting user = settings_get(&to->settings, SETTING_USER);
	if (user.text && strchr(user.text, ':')) {
		buffer_printf(
			problem, "%s takes only a name; the password goes in SONDE_AGENT_PASSWORD or a file", user.source);
		return false;
	}
	const char *name = user.text ? user.text : to->url_user;
	const char *word = password.text ? password.text : to->url_password;
	if (password.text && token.text) {
		buffer_printf(
			problem, "%s and %s are both set, and a request can carry only one", password.source, token.source);
		return false;
	}
	/* Grafana Cloud calls the password of its Basic authentication a token. */
	word = word ? word : token.text;
	if (password.text && !name) {
		buffer_printf(problem, "%s needs a user: set --user or SONDE_AGENT_USER", password.source);
		return false;
	}
	if (user.text && !word) {
		buffer_printf(problem, "%s needs a password: set SONDE_AGENT_PASSWORD or --password-file", user.source);
		return false;
	}
	if (name) {
		into->user = memory_strdup(name);
		into->password = memory_strdup(word ? word : "");
		add_secret(into, *into->password ? into->password : name);
	}
	return true;
}

bool credentials_load(credentials *into, const destination *to, buffer *problem)
{
	*into = (credentials){0};
	buffer own = {0};
	if (to->backend->add_headers) {
		to->backend->add_headers(&own);
	}
	add_headers(into, own.data, false);
	buffer_free(&own);
	const char *query = strchr(to->url, '?');
	add_secret(into, query ? query + 1 : "");

	setting tenant = settings_get(&to->settings, SETTING_TENANT);
	setting otlp = to->backend->opentelemetry ? settings_otlp_variable("HEADERS") : (setting){0};
	secret password = {0}, token = {0}, headers = {0};
	bool good = read_secret(&password, to, SETTING_PASSWORD_FILE, "SONDE_AGENT_PASSWORD", problem) &&
		read_secret(&token, to, SETTING_TOKEN_FILE, "SONDE_AGENT_TOKEN", problem) &&
		read_secret(&headers, to, SETTING_HEADERS_FILE, "SONDE_AGENT_HEADERS", problem) &&
		add_basic(into, to, password, token, problem) && add_header_list(into, otlp.text, otlp.source, problem) &&
		add_header_list(into, headers.text, headers.source, problem) &&
		add_single(into, "X-Scope-OrgID", "", tenant.text, tenant.source, problem) &&
		add_single(into, "Authorization", "Bearer ", into->user ? NULL : token.text, token.source, problem);
	free(password.text);
	free(token.text);
	free(headers.text);
	return good;
}

static size_t secret_length_at(const credentials *of, const char *text)
{
	size_t longest = 0;
	for (size_t i = 0; i < of->secrets.count; i++) {
		size_t length = strlen(of->secrets.items[i]);
		if (length > longest && strncmp(text, of->secrets.items[i], length) == 0) {
			longest = length;
		}
	}
	/* libcurl encodes the Basic credentials, so only their length is known here. */
	size_t encoded = of->user ? (strlen(of->user) + strlen(of->password) + 3) / 3 * 4 : 0;
	if (encoded > longest && strspn(text, ALPHANUMERIC "+/=") >= encoded) {
		return strspn(text, ALPHANUMERIC "+/=");
	}
	return longest;
}

void credentials_redact(const credentials *of, buffer *to, const char *text)
{
	while (*text) {
		size_t length = secret_length_at(of, text);
		if (length) {
			buffer_add_text(to, REDACTED);
			text += length;
		} else {
			buffer_add_byte(to, *text++);
		}
	}
}

void credentials_free(credentials *of)
{
	for (size_t i = 0; i < of->headers.count; i++) {
		free(of->headers.items[i]);
	}
	for (size_t i = 0; i < of->secrets.count; i++) {
		free(of->secrets.items[i]);
	}
	ARRAY_FREE(of->headers);
	ARRAY_FREE(of->secrets);
	free(of->user);
	free(of->password);
	*of = (credentials){0};
}
