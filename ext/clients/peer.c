#include "peer.h"
#include "path.h"
#include "recording/escapes.h"
#include "recording/token.h"

#include <stdio.h>

#define PORT_MAX 65535
#define HOST_MAX (SONDE_TARGET_MAX - sizeof("[]:65535"))

/* Some services take their key as a label, in as few as 12 hex digits. */
#define HEX_KEY_MIN 12

/* Anything else may be a URL with a password, or a mail address. Braces are those of a host that was folded before. */
static bool is_host(sonde_text host)
{
	size_t colons = 0;

	for (size_t i = 0; i < host.length; i++) {
		char c = host.bytes[i];
		if (!sonde_is_letter(c) && !sonde_is_digit(c) && !(c && strchr(".-_:%{}", c))) {
			return false;
		}
		colons += c == ':';
	}
	return colons != 1 && host.length <= HOST_MAX;
}

static bool holds_key(sonde_text label)
{
	const char *end = label.bytes + label.length;

	for (const char *at = label.bytes, *start; at < end; at++) {
		bool is_hex = true;
		for (start = at; at < end && *at != '-'; at++) {
			is_hex &= sonde_hex_value(*at) >= 0;
		}
		if (at - start >= HEX_KEY_MIN && (is_hex || sonde_is_token(sonde_text_between(start, at)))) {
			return true;
		}
	}
	return false;
}

static void add_labels(sonde_draft *draft, sonde_text host)
{
	for (const char *at = host.bytes, *end = at + host.length; at < end;) {
		const char *dot = memchr(at, '.', end - at);
		sonde_text label = sonde_text_between(at, dot ? dot : end);

		sonde_draft_add(draft, holds_key(label) ? sonde_text_of(SONDE_FOLDED_HASH) : label);
		sonde_draft_add(draft, (sonde_text){".", dot != NULL});
		at = dot ? dot + 1 : end;
	}
}

sonde_text sonde_peer(sonde_peer_buffer *buffer, sonde_text host, int64_t port)
{
	char *at = buffer->bytes;

	if (host.length > 0 && host.bytes[0] == '/') {
		return sonde_peer_of_path(buffer, host);
	}
	if (host.length >= 2 && host.bytes[0] == '[' && host.bytes[host.length - 1] == ']') {
		host = (sonde_text){host.bytes + 1, host.length - 2};
	}
	host = is_host(host) ? host : sonde_text_of(SONDE_HIDDEN);
	bool bracketed = host.length > 0 && memchr(host.bytes, ':', host.length);
	if (bracketed) {
		*at++ = '[';
	}
	sonde_draft draft = {at, at + HOST_MAX};
	for (add_labels(&draft, host); at < draft.at; at++) {
		*at = (char) (sonde_is_letter(*at) ? *at | 0x20 : *at);
	}
	if (bracketed) {
		*at++ = ']';
	}
	if (port > 0 && port <= PORT_MAX) {
		at += snprintf(at, sizeof(":65535"), ":%u", (unsigned) port);
	}
	return sonde_text_between(buffer->bytes, at);
}

sonde_text sonde_peer_of_address(sonde_peer_buffer *buffer, sonde_text address)
{
	const char *start = address.bytes, *end = start + address.length, *at = start;
	int64_t port = 0;

	for (bool bracketed = at < end && *at == '['; at < end && (bracketed || *at != ':'); at++) {
		bracketed = bracketed && *at != ']';
	}
	const char *after = at + (at < end);
	for (; after < end && sonde_is_digit(*after) && port <= PORT_MAX; after++) {
		port = port * 10 + *after - '0';
	}
	/* In "user:1234@host", neither part is the peer's. */
	if (after < end && *after != '/' && memchr(after, '@', end - after)) {
		return sonde_peer(buffer, sonde_text_of(SONDE_HIDDEN), 0);
	}
	return sonde_peer(buffer, sonde_text_between(start, at), port);
}

sonde_text sonde_peer_of_path(sonde_peer_buffer *buffer, sonde_text path)
{
	sonde_draft draft = {buffer->bytes, buffer->bytes + sizeof(buffer->bytes)};

	if (path.length > 0 && path.bytes[0] == '\0') {
		sonde_draft_add(&draft, sonde_text_of("@"));
		path = (sonde_text){path.bytes + 1, path.length - 1};
	}
	sonde_path_fold(&draft, path);
	return sonde_text_between(buffer->bytes, draft.at);
}
