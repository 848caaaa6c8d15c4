#include "serve/clients.h"

#include <poll.h>

#include "util/units.h"

#define PATIENCE (5 * NS_PER_SECOND)

static ARRAY(client *) all;

static void hang_up(client *on)
{
	shutdown(on->socket, SHUT_RDWR);
	on->closed = true;
}

static void make_room(void)
{
	client *oldest = NULL;
	size_t count = 0;
	ARRAY_EACH (place, all) {
		client *each = *place;
		count += !each->closed;
		if (!each->closed && each->deadline && (!oldest || each->deadline < oldest->deadline)) {
			oldest = each;
		}
	}
	if (oldest && count > CLIENTS_MAX) {
		hang_up(oldest);
	}
}

static void end_request(client *of)
{
	if (of->awaited) {
		jobs_release(of->awaited);
	}
	of->awaited = NULL;
	of->admitted = false;
	of->deadline = units_monotonic() + PATIENCE;
}

void clients_on_connection(
	void *context, struct MHD_Connection *connection, void **own, enum MHD_ConnectionNotificationCode event)
{
	if (event == MHD_CONNECTION_NOTIFY_STARTED) {
		client *new = *own = memory_alloc(1, sizeof(*new));
		new->connection = connection;
		new->socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
		end_request(new);
		ARRAY_PUSH(all, new);
		make_room();
		return;
	}
	for (size_t i = 0; i < all.count; i++) {
		if (all.items[i] == *own) {
			end_request(*own);
			all.items[i] = all.items[--all.count];
			free(*own);
			return;
		}
	}
}

void clients_on_completion(
	void *context, struct MHD_Connection *connection, void **request, enum MHD_RequestTerminationCode how)
{
	end_request(client_of(connection));
}

client *client_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void client_admit(client *of)
{
	of->admitted = true;
	of->deadline = 0;
}

void client_suspend(client *of)
{
	of->suspended = true;
	MHD_suspend_connection(of->connection);
}

/* The library does not watch a suspended connection. */
static bool has_gone(const client *of)
{
	return poll(&(struct pollfd){of->socket, POLLRDHUP, 0}, 1, 0) > 0;
}

bool clients_tend(void)
{
	int64_t now = units_monotonic();
	bool resumed = false;
	ARRAY_EACH (place, all) {
		client *each = *place;
		if (!each->closed && each->deadline && now > each->deadline) {
			hang_up(each);
		}
		if (each->suspended && (each->awaited->status || has_gone(each))) {
			each->suspended = false;
			MHD_resume_connection(each->connection);
			resumed = true;
		}
	}
	return resumed;
}
