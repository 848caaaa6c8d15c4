#include "serve/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "util/message.h"
#include "util/options.h"
#include "util/text.h"

#define DIGITS "0123456789"

/* The host, without brackets or a final dot, for the caller to free. `port` is NULL if none follows. */
static char *split(const char *text, const char **port)
{
	const char *colon = strrchr(text, ':'), *bracket = *text == '[' ? strchr(text, ']') : NULL;
	if (bracket && (!bracket[1] || bracket + 1 == colon)) {
		*port = bracket[1] ? colon + 1 : NULL;
		return memory_printf("%.*s", (int) (bracket - text - 1), text + 1);
	}
	*port = colon && colon == strchr(text, ':') ? colon + 1 : NULL;
	size_t length = *port ? (size_t) (colon - text) : strlen(text);
	return memory_printf("%.*s", (int) (length - (length && text[length - 1] == '.')), text);
}

static bool is_number(const char *host)
{
	struct in6_addr bytes;
	return inet_pton(AF_INET, host, &bytes) == 1 || inet_pton(AF_INET6, host, &bytes) == 1;
}

static bool is_loopback(const char *host)
{
	return strcasecmp(host, "localhost") == 0 || strcmp(host, "::1") == 0 ||
		(is_number(host) && text_starts_with(host, "127."));
}

static int open_socket(const struct addrinfo *at)
{
	int listener = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;
	if (listener >= 0 &&
		(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
			bind(listener, at->ai_addr, at->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0)) {
		int error = errno;
		close(listener);
		errno = error;
		return -1;
	}
	return listener;
}

static void describe(address *at)
{
	struct sockaddr_storage bound;
	socklen_t length = sizeof(bound);
	getsockname(at->socket, (struct sockaddr *) &bound, &length);
	getnameinfo((struct sockaddr *) &bound, length, at->number, sizeof(at->number), at->port, sizeof(at->port),
		NI_NUMERICHOST | NI_NUMERICSERV);
	at->loopback = is_loopback(at->number);
	at->wildcard = strcmp(at->number, "0.0.0.0") == 0 || strcmp(at->number, "::") == 0;
}

bool address_listen(address *at, const char *text)
{
	if (strchr(text, '/')) {
		message_usage("--listen takes HOST:PORT, such as " ADDRESS_DEFAULT " or [::1]:0, not '%s'", text);
	}
	const char *port = text;
	*at = (address){-1, .name = text[strspn(text, DIGITS)] ? split(text, &port) : memory_strdup("")};
	snprintf(at->port, sizeof(at->port), "%d",
		(int) options_integer("the port of --listen", port ? port : ADDRESS_DEFAULT_PORT, 0, UINT16_MAX));

	struct addrinfo *found, wanted = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
	int error = getaddrinfo(*at->name ? at->name : "127.0.0.1", at->port, &wanted, &found);
	if (error) {
		message_error("cannot listen on '%s': %s", text, gai_strerror(error));
		return false;
	}
	/* Where the port is taken, the name's next address would send some clients to its owner, with the token. */
	for (const struct addrinfo *each = found; each && at->socket < 0 && error != EADDRINUSE; each = each->ai_next) {
		at->socket = open_socket(each);
		error = errno;
	}
	freeaddrinfo(found);
	if (at->socket < 0) {
		message_error("cannot listen on '%s': %s%s", text, strerror(error),
			error == EADDRINUSE ? "; give --listen another port, or port 0 for a free one" : "");
		return false;
	}
	describe(at);
	return true;
}

char *address_url(const address *at)
{
	bool six = strchr(at->number, ':');
	const char *host = !at->wildcard ? at->number : six ? "::1" : "127.0.0.1";
	return memory_printf(six ? "http://[%s]:%s/" : "http://%s:%s/", host, at->port);
}

bool address_is_named(const address *at, const filter_list *others, const char *header)
{
	/* The port says nothing: a tunnel or a proxy has its own. */
	const char *port;
	char *host = split(header, &port);
	bool named = is_loopback(host) || strcasecmp(host, at->name) == 0 || strcasecmp(host, at->number) == 0 ||
		(at->wildcard && is_number(host));
	named = named && *host && (!port || !port[strspn(port, DIGITS)]);
	for (size_t i = 0; i < others->count && !named; i++) {
		char *other = split(others->items[i], &port);
		named = strcasecmp(host, other) == 0;
		free(other);
	}
	free(host);
	return named;
}

void address_free(address *at)
{
	free(at->name);
}
