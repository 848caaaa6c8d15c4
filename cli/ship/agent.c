/* The agent's schedule. It works in turns, each with the state locked, loaded and saved, so that nothing but the
 * state's directory is shared with another agent or outlives a kill. */
#include "ship/agent.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "ship/delivery.h"
#include "ship/follow.h"
#include "util/stop.h"
#include "util/message.h"

#define SPOOL_POLL (250 * NS_PER_MS)

typedef struct {
	const agent_config *config;
	follower spool;
	delivery sender;
	buffer problem; /* the last that was reported, so that it is reported once */

	/* After the last turn. */
	size_t waiting;
	int64_t next_scan, next_try; /* nanoseconds from then */
	bool full;
} agent;

/* Agents that share a state share its schedule, so that a service has one profile an interval. */
static int64_t time_to_scan(const agent *self, const state *known)
{
	int64_t since = units_now() - known->scanned;
	return since < 0 || since >= self->config->interval ? 0 : self->config->interval - since;
}

static bool work(agent *self, outbox *files, bool scan_now)
{
	bool scans = scan_now || (!self->config->once && !time_to_scan(self, &files->state));
	if (scans && !follow_scan(&self->spool, &files->state)) {
		return false;
	}
	bool collects = self->spool.behind && !outbox_is_full(files);
	if (collects) {
		follow_collect(&self->spool, files);
	}
	if ((scans || collects) && !outbox_save(files)) {
		return false;
	}
	bool sends = outbox_waiting(files) > 0;
	delivery_run(&self->sender, files);
	self->waiting = outbox_waiting(files);
	self->full = outbox_is_full(files);
	self->next_scan = time_to_scan(self, &files->state);
	self->next_try = delivery_delay(&self->sender, &files->state);
	return !sends || outbox_save(files);
}

static bool take_turn(agent *self, bool scan_now)
{
	outbox files;
	bool good = outbox_open(&files, self->config) && work(self, &files, scan_now);
	if (files.problem.length && strcmp(files.problem.data, buffer_text(&self->problem)) != 0) {
		message_error("%s", files.problem.data);
	}
	buffer_truncate(&self->problem, 0);
	buffer_add_text(&self->problem, buffer_text(&files.problem));
	outbox_close(&files);
	memory_trim(); /* a batch's memory is not needed again for an interval */
	return good;
}

/* The nanoseconds until there is something to do, apart from the next scan. */
static int64_t time_to_work(const agent *self)
{
	if (self->spool.behind && !self->full) {
		return 0;
	}
	return self->waiting ? self->next_try : INT64_MAX;
}

static void report_waiting(const agent *self)
{
	buffer cause = {0};
	if (self->sender.failure.length) {
		buffer_add_text(&cause, self->sender.failure.data);
	} else if (self->sender.crowded) {
		buffer_printf(&cause, "the limit on series at %s keeps out %s request%s, wholly or in part",
			self->config->to.shown, units_count((int64_t) self->waiting).text, units_plural((int64_t) self->waiting));
	} else if (self->next_try) {
		buffer_printf(
			&cause, "%s asked for a pause of another %s", self->config->to.shown, units_duration(self->next_try).text);
	} else {
		buffer_add_text(&cause, "stopped before all was sent");
	}
	message_error("%s; the data is kept for the next run", cause.data);
	buffer_free(&cause);
}

/* Sends all that is in the spool now. Gives up when nothing has got through for `patience`. */
static bool drain(agent *self, int64_t patience)
{
	delivery *sender = &self->sender;
	sender->retry_at = 0;
	sender->misconfigured = false;
	sender->last_progress = units_monotonic();
	for (bool first = true; take_turn(self, first); first = false) {
		int64_t wait = time_to_work(self);
		if (wait == INT64_MAX) {
			return true;
		}
		bool in_vain = sender->misconfigured || units_monotonic() + wait > sender->last_progress + patience;
		if (stop_overdue() || (in_vain && (wait || sender->failure.length))) {
			report_waiting(self);
			break;
		}
		stop_sleep(wait);
	}
	return false;
}

/* A sidecar can start before PHP has made the spool. */
static bool await_spool(const char *spool)
{
	for (bool told = false; access(spool, F_OK) != 0 && errno == ENOENT; told = true) {
		if (stop_requested()) {
			return false;
		}
		if (!told) {
			message_note("waiting for '%s', which does not exist yet", spool);
		}
		stop_sleep(SPOOL_POLL);
	}
	return true;
}

static int serve(agent *self)
{
	const agent_config *config = self->config;
	for (bool first = true; !stop_requested() && await_spool(config->spool); first = false) {
		bool good = take_turn(self, false);
		if (first && !good && !stop_requested()) {
			return STATUS_FAILURE;
		}
		int64_t wait = time_to_work(self) < self->next_scan ? time_to_work(self) : self->next_scan;
		if (!stop_requested()) {
			stop_sleep(good ? wait : config->interval);
		}
	}
	if (access(config->spool, F_OK) == 0) {
		drain(self, NS_PER_SECOND);
	}
	return STATUS_OK;
}

int agent_run(const agent_config *config)
{
	agent self = {.config = config, .spool.config = config};
	stop_watch();
	delivery_init(&self.sender, config);
	int status = STATUS_FAILURE;
	if (!config->once) {
		message_note("shipping '%s' to %s every %g s", config->spool, config->to.shown,
			(double) config->interval / NS_PER_SECOND);
		status = serve(&self);
	} else if (access(config->spool, R_OK) != 0) {
		message_error("cannot read '%s': %s", config->spool, strerror(errno));
	} else if (drain(&self, config->retry_for) && !self.sender.rejected) {
		int64_t sent = self.sender.delivered;
		message_note("sent %s request%s to %s", units_count(sent).text, units_plural(sent), config->to.shown);
		status = STATUS_OK;
	}
	follow_free(&self.spool);
	delivery_free(&self.sender);
	buffer_free(&self.problem);
	return status;
}
