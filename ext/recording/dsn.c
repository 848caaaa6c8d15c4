/* A mistyped DSN can put a password where the host belongs, so only what looks like a host, a port or a path is kept.
 */
#include "dsn.h"
#include "escapes.h"
#include "file_name.h"
#include "fold.h"

#include <stdlib.h>
#include <strings.h>

static bool is(sonde_text text, const char *word)
{
	return sonde_text_equals(text, sonde_text_of(word));
}

static bool skip_prefix(sonde_text *text, const char *prefix)
{
	size_t length = strlen(prefix);
	bool found = text->length >= length && memcmp(text->bytes, prefix, length) == 0;

	if (found) {
		*text = (sonde_text){text->bytes + length, text->length - length};
	}
	return found;
}

/* Takes from `rest` all before the first of these characters. */
static sonde_text take_until(sonde_text *rest, const char *stops)
{
	const char *start = rest->bytes, *end = start + rest->length, *at = start;

	while (at < end && !sonde_is_one_of(*at, stops)) {
		at++;
	}
	*rest = sonde_text_between(at, end);
	return sonde_text_between(start, at);
}

static void skip_any(sonde_text *rest, const char *set)
{
	for (; rest->length > 0 && sonde_is_one_of(*rest->bytes, set); rest->length--) {
		rest->bytes++;
	}
}

static bool is_made_of(sonde_text text, bool letters, const char *others)
{
	for (size_t i = 0; i < text.length; i++) {
		char c = text.bytes[i];
		if (!sonde_is_digit(c) && !(letters && sonde_is_letter(c)) && !sonde_is_one_of(c, others)) {
			return false;
		}
	}
	return text.length > 0;
}

static sonde_text or_else(sonde_text text, const char *fallback)
{
	return text.length > 0 ? text : sonde_text_of(fallback);
}

static sonde_text join(char *buffer, sonde_text first, const char *between, sonde_text second)
{
	sonde_draft draft = {buffer, buffer + SONDE_TARGET_MAX};

	sonde_draft_add(&draft, first);
	sonde_draft_add(&draft, sonde_text_of(between));
	sonde_draft_add(&draft, second);
	return sonde_text_between(buffer, draft.at);
}

static bool is_path(sonde_text text)
{
	return is_made_of(text, true, "/._-:+~");
}

/* A port in the host wins. libpq's lists of hosts and ports stay lists. */
static sonde_text address(sonde_text host, sonde_text port, char *buffer)
{
	const char *end = host.bytes + host.length, *colon = memrchr(host.bytes, ':', host.length);
	bool is_bare_ipv6 =
		colon && is_made_of(host, false, "abcdefABCDEF:.") && memchr(host.bytes, ':', colon - host.bytes);

	if (colon && !is_bare_ipv6 && !memchr(colon, ']', end - colon)) {
		host = sonde_text_between(host.bytes, colon);
		port = sonde_text_between(colon + 1, end);
	}
	if (!is_made_of(host, true, "._-,:[]") || !is_made_of(port, false, ",")) {
		return SONDE_NO_TEXT;
	}
	sonde_draft draft = {buffer, buffer + SONDE_TARGET_MAX};
	sonde_draft_add(&draft, (sonde_text){"[", is_bare_ipv6});
	sonde_draft_add(&draft, host);
	sonde_draft_add(&draft, sonde_text_of(is_bare_ipv6 ? "]:" : ":"));
	sonde_draft_add(&draft, port);
	return sonde_text_between(buffer, draft.at);
}

sonde_text sonde_dsn_mysql_server(sonde_text host, sonde_text port, sonde_text socket, char *buffer)
{
	if (host.length == 0 ||
		(host.length == strlen("localhost") && !strncasecmp(host.bytes, "localhost", host.length))) {
		socket = or_else(socket, "/tmp/mysql.sock");
		return is_path(socket) ? join(buffer, socket, "", SONDE_NO_TEXT) : SONDE_NO_TEXT;
	}
	return address(host, or_else(is(port, "0") ? SONDE_NO_TEXT : port, "3306"), buffer);
}

sonde_text sonde_dsn_mysql(sonde_text source, sonde_text default_socket, char *buffer)
{
	sonde_text host = SONDE_NO_TEXT, port = SONDE_NO_TEXT, socket = default_socket;

	while (source.length > 0) {
		sonde_text name = take_until(&source, "=");
		skip_prefix(&source, "=");
		const char *start = source.bytes;
		/* Two semicolons stand for one in the value. */
		do {
			take_until(&source, ";");
		} while (skip_prefix(&source, ";;"));
		sonde_text value = sonde_text_between(start, source.bytes);

		host = is(name, "host") ? value : host;
		port = is(name, "port") ? value : port;
		socket = is(name, "unix_socket") ? value : socket;
		skip_prefix(&source, ";");
		skip_any(&source, " \t\r\n");
	}
	return sonde_dsn_mysql_server(host, port, socket, buffer);
}

typedef struct {
	sonde_text host, hostaddr, port, service;
} libpq_options;

static void set_option(libpq_options *options, sonde_text name, sonde_text value)
{
	options->host = is(name, "host") ? value : options->host;
	options->hostaddr = is(name, "hostaddr") ? value : options->hostaddr;
	options->port = is(name, "port") ? value : options->port;
	options->service = is(name, "service") ? value : options->service;
}

/* Without its quotes, but with its backslashes. */
static sonde_text take_value(sonde_text *rest, const char *spaces)
{
	bool is_quoted = skip_prefix(rest, "'");
	const char *start = rest->bytes, *end = start + rest->length, *at = start;

	while (at < end && !sonde_is_one_of(*at, is_quoted ? "'" : spaces)) {
		at += *at == '\\' && at + 1 < end ? 2 : 1;
	}
	*rest = sonde_text_between(at + (at < end), end);
	return sonde_text_between(start, at);
}

static bool read_keywords(sonde_text source, const char *spaces, libpq_options *options)
{
	for (skip_any(&source, spaces); source.length > 0; skip_any(&source, spaces)) {
		sonde_text name = take_until(&source, "= \t\r\n\f\v");
		skip_any(&source, spaces);
		if (!is_made_of(name, true, "_") || !skip_prefix(&source, "=")) {
			return false;
		}
		skip_any(&source, spaces);
		set_option(options, name, take_value(&source, spaces));
	}
	return true;
}

static bool read_uri(sonde_text source, libpq_options *options)
{
	sonde_text rest = source;

	take_until(&rest, "@/?");
	source = skip_prefix(&rest, "@") ? rest : source;
	/* The password has a character that should have been escaped, so its end is unknown. */
	if (memchr(source.bytes, '@', source.length)) {
		return false;
	}
	options->host = take_until(&source, "/?");
	if (skip_prefix(&options->host, ":")) {
		*options = (libpq_options){.port = options->host};
	}
	take_until(&source, "?");
	while (skip_prefix(&source, "?") || skip_prefix(&source, "&")) {
		sonde_text value = take_until(&source, "&"), name = take_until(&value, "=");
		skip_prefix(&value, "=");
		set_option(options, name, value);
	}
	return true;
}

sonde_text sonde_dsn_postgresql(sonde_text source, bool has_semicolons, char *buffer)
{
	libpq_options options = {0};
	bool is_uri = skip_prefix(&source, "postgresql://") || skip_prefix(&source, "postgres://");

	if (!(is_uri ? read_uri(source, &options)
				 : read_keywords(source, has_semicolons ? "; \t\r\n\f\v" : " \t\r\n\f\v", &options))) {
		return SONDE_NO_TEXT;
	}
	sonde_text host = options.host.length > 0 ? options.host : options.hostaddr;
	/* A service's file may give either. */
	if (or_else(options.service, getenv("PGSERVICE")).length > 0 && (host.length == 0 || options.port.length == 0)) {
		return SONDE_NO_TEXT;
	}
	host = or_else(or_else(host, getenv("PGHOST")), getenv("PGHOSTADDR"));
	sonde_text port = or_else(or_else(options.port, getenv("PGPORT")), "5432");
	if (host.length == 0 || *host.bytes != '/') {
		return address(host, port, buffer);
	}
	host.length -= host.bytes[host.length - 1] == '/';
	return is_path(host) && is_made_of(port, false, "") ? join(buffer, host, "/.s.PGSQL.", port) : SONDE_NO_TEXT;
}

sonde_text sonde_dsn_sqlite(sonde_text path, char *buffer)
{
	if (skip_prefix(&path, "file:")) {
		path = take_until(&path, "?#");
	}
	sonde_draft draft = {buffer, buffer + SONDE_TARGET_MAX};

	if (!is(path, ":memory:")) {
		sonde_fold_segment(&draft, sonde_base_name(path), SONDE_FOLD_DATA);
	}
	return sonde_text_between(buffer, draft.at);
}
