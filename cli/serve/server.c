#include "serve/server.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "serve/address.h"
#include "serve/alarms.h"
#include "serve/archivers.h"
#include "serve/clients.h"
#include "serve/metrics_scrapes.h"
#include "serve/reply.h"
#include "serve/routes.h"
#include "serve/token.h"
#include "util/message.h"
#include "util/stop.h"

#define URL_MAX 8192
/* For a request's line and headers. The library refuses more by itself. */
#define CONNECTION_MEMORY ((size_t) 32 << 10)
/* Those that were closed to make room still count for a moment. */
#define CONNECTIONS_MAX (CLIENTS_MAX + 64U)
/* For an admitted client that stops taking its answer. */
#define STALL_SECONDS 20U
/* How often children are watched, and how soon a signal is seen without any. */
#define TICK_BUSY_MS 20
#define TICK_IDLE_MS 250

typedef struct {
	const serve_config *config;
	address address;
	char *token;
} server;

static const char *header(struct MHD_Connection *of, const char *name)
{
	return MHD_lookup_connection_value(of, MHD_HEADER_KIND, name);
}

static bool has_token(const server *s, struct MHD_Connection *connection, bool is_home)
{
	static const char scheme[] = "Bearer ";
	const char *value = header(connection, "Authorization");
	if (value && strncasecmp(value, scheme, strlen(scheme)) == 0) {
		value += strlen(scheme);
		if (token_matches(s->token, value + strspn(value, " "))) {
			return true;
		}
	}
	return is_home && token_matches(s->token, MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token"));
}

/* A reply from here is sent before any body is read, and ends the connection. */
static enum MHD_Result admit(const server *s, struct MHD_Connection *connection, const char *path, const char *method)
{
	const char *host = header(connection, "Host"), *length = header(connection, "Content-Length");
	bool is_home = strcmp(path, "/") == 0;
	if (client_of(connection)->url_too_long) {
		return reply_error(connection, MHD_HTTP_URI_TOO_LONG, "A URL has at most %d bytes.", URL_MAX);
	}
	if (!host || !address_is_named(&s->address, &s->config->hosts, host)) {
		return reply_error(connection, MHD_HTTP_FORBIDDEN,
			"This server does not answer to the host '%.255s'. If that name is its own, or its proxy's, start it with "
			"--host NAME.",
			host ? host : "");
	}
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
		return reply_error(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "This server is read-only: it takes GET and HEAD.");
	}
	if (header(connection, "Transfer-Encoding") || (length && length[strspn(length, "0")])) {
		return reply_error(connection, MHD_HTTP_BAD_REQUEST, "A request cannot have a body.");
	}
	if (!has_token(s, connection, is_home)) {
		return is_home ? reply_viewer(connection, MHD_HTTP_UNAUTHORIZED)
					   : reply_error(connection, MHD_HTTP_UNAUTHORIZED,
							 "This needs the server's token, in the header 'Authorization: Bearer TOKEN'.");
	}
	client_admit(client_of(connection));
	return MHD_YES;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the library's signature */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
	const char *method, const char *version, const char *body, size_t *body_length, void **request)
{
	const server *s = context;
	return client_of(connection)->admitted ? routes_answer(s->config, connection, path)
										   : admit(s, connection, path, method);
}

/* Only here does the library show a URL with its query. */
static void *on_url(void *context, const char *url, struct MHD_Connection *connection)
{
	client_of(connection)->url_too_long = url && strlen(url) > URL_MAX;
	return NULL;
}

static void print_link(const server *s)
{
	char *url = address_url(&s->address);
	if (!s->address.loopback) {
		message_warning("listening on %s, which is not loopback: the token and the data cross the network unencrypted, "
						"unless a proxy adds TLS",
			s->address.number);
	}
	printf("%s?token=", url);
	for (const char *at = s->token; *at; at++) {
		printf(isalnum((unsigned char) *at) || strchr("-._~", *at) ? "%c" : "%%%02X", *at);
	}
	putchar('\n');
	fflush(stdout);
	free(url);
}

/* Readable when a child has ended. */
static int watch_children(void)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void serve(const server *s, struct MHD_Daemon *daemon, int children)
{
	struct pollfd events[] = {{MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
		{children, POLLIN, 0}, {-1, POLLIN, 0}};
	archivers keepers = archivers_new(s->config);
	alarms watch = {0};
	while (!stop_requested()) {
		MHD_run(daemon);
		archivers_tend(&keepers);
		alarms_tend(&watch, s->config);
		events[2].fd = metrics_scrapes_tend();
		MHD_UNSIGNED_LONG_LONG due, wait = jobs_tend() ? TICK_BUSY_MS : TICK_IDLE_MS;
		if (clients_tend()) {
			continue;
		}
		poll(events, COUNT_OF(events), (int) (MHD_get_timeout(daemon, &due) == MHD_YES ? MIN(due, wait) : wait));
		for (struct signalfd_siginfo ended; read(children, &ended, sizeof(ended)) > 0;) {
		}
	}
	/* The library cannot stop while a connection is suspended. */
	MHD_quiesce_daemon(daemon);
	do {
		jobs_stop();
		MHD_run(daemon);
		jobs_stop();
	} while (clients_tend());
	alarms_free(&watch);
	archivers_free(&keepers);
	metrics_scrapes_stop();
}

static bool start(server *s)
{
	stop_watch();
	int children = watch_children();
	/* It has no log, which could quote a URL with the token. */
	struct MHD_Daemon *daemon = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, s,
		MHD_OPTION_LISTEN_SOCKET, s->address.socket, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, MHD_OPTION_CONNECTION_TIMEOUT, STALL_SECONDS,
		MHD_OPTION_URI_LOG_CALLBACK, on_url, NULL, MHD_OPTION_NOTIFY_CONNECTION, clients_on_connection, NULL,
		MHD_OPTION_NOTIFY_COMPLETED, clients_on_completion, NULL, MHD_OPTION_END);
	if (!daemon) {
		message_error("cannot start the server: %s", strerror(errno));
		return false;
	}
	print_link(s);
	serve(s, daemon, children);
	MHD_stop_daemon(daemon);
	close(s->address.socket);
	close(children);
	return true;
}

bool server_run(const serve_config *config)
{
	/* Who finds the port open can count on the token's file. */
	server s = {config, .token = config->token_file ? token_load(config->token_file) : token_new()};
	bool served = s.token && address_listen(&s.address, config->listen) && start(&s);
	address_free(&s.address);
	free(s.token);
	return served;
}
