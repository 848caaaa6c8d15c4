#include "address.h"
#include "recording/escapes.h"
#include "recording/url.h"

/* Bounds the work on a URL that carries a document. */
#define URL_MAX 4096

static const struct {
	const char *name;
	uint16_t port;
} schemes[] = {{"", 80}, {"http://", 80}, {"https://", 443}, {"ws://", 80}, {"wss://", 443}};

/* 0 for a foreign scheme. */
static uint16_t default_port(sonde_text scheme)
{
	char lower[sizeof("https://")];
	size_t length = SONDE_MIN(scheme.length, sizeof(lower));

	for (size_t i = 0; i < length; i++) {
		lower[i] = (char) (scheme.bytes[i] | 0x20);
	}
	for (size_t i = 0; i < SONDE_COUNT(schemes); i++) {
		if (sonde_text_equals((sonde_text){lower, length}, sonde_text_of(schemes[i].name))) {
			return schemes[i].port;
		}
	}
	return 0;
}

static const char *authority_end(const char *at, const char *end)
{
	while (at < end && *at != '/' && *at != '?' && *at != '#') {
		at++;
	}
	return at;
}

/* False unless it is a host with at most a port, since anything else may be a piece of a password. */
static bool read_authority(sonde_address *address, const char *start, const char *end)
{
	const char *colon = end > start && end[-1] != ']' ? memrchr(start, ':', end - start) : NULL;
	unsigned port = 0;

	for (const char *at = colon ? colon + 1 : end; at < end; at++) {
		port = port * 10 + (*at - '0');
		if (!sonde_is_digit(*at) || port > UINT16_MAX) {
			return false;
		}
	}
	sonde_text host = sonde_peer(&address->host, sonde_text_between(start, colon ? colon : end), 0);
	if (host.length == 0 || sonde_text_equals(host, sonde_text_of(SONDE_HIDDEN)) ||
		(*host.bytes == '[' && *start != '[')) {
		return false;
	}
	address->host_length = host.length;
	address->port = port ? port : address->port;
	return true;
}

void sonde_address_read(sonde_address *address, sonde_text url)
{
	bool cut = url.length > URL_MAX;
	const char *end = url.bytes + (cut ? URL_MAX : url.length);
	size_t scheme = sonde_url_scheme(sonde_text_between(url.bytes, end));
	sonde_text rest = sonde_text_between(url.bytes + scheme, end);
	sonde_draft path = {address->path, address->path + sizeof(address->path)};

	address->host_length = address->path_length = 0;
	address->port = default_port((sonde_text){url.bytes, scheme});
	address->is_foreign = address->port == 0;

	/* With no "@" before the path, the client takes what is there for the host, whatever follows. */
	bool has_user = memchr(rest.bytes, '@', authority_end(rest.bytes, end) - rest.bytes);
	if (address->is_foreign || (has_user && !sonde_url_skip_credentials(&rest, cut))) {
		return;
	}
	const char *after = authority_end(rest.bytes, end);
	if ((cut && after == end) || !read_authority(address, rest.bytes, after)) {
		return;
	}
	sonde_draft_add(&path, (sonde_text){"/", after == end || *after != '/'});
	sonde_url_add_path(&path, sonde_text_between(after, end), cut, SONDE_FOLD_DATA);
	address->path_length = path.at - address->path;
}
