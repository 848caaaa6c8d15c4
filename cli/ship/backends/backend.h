/* A kind of server that the agent ships to. Each is defined in its own file, and only turns data into requests. */
#ifndef SONDE_BACKENDS_BACKEND_H
#define SONDE_BACKENDS_BACKEND_H

#include "ship/backends/dates.h"
#include "ship/backends/settings.h"
#include "output/export/resource.h"
#include "util/buffer.h"

#define BACKEND_NAMES "pyroscope, datadog or otlp"

/* What the workers of one service did in one interval. It may take several requests. */
typedef struct {
	resource resource;
	const char *service; /* its name, or "" */
	map endpoints; /* string id to finished requests */
	map counters; /* string id to increase */
	const profile_segment *first, *last;
	bool several_processes;
	/* Cells that have a span, a thread or a time. Those of CALL_KINDS are counted apart, so that they crowd out none.
	 */
	size_t detail, call_detail;
} backend_upload;

typedef struct {
	const buffer *body;
	const char *content_type;
	bool gzipped; /* as its Content-Encoding */
	const char *content; /* for messages: "CPU profile" */
} backend_request;

typedef struct backend_sink {
	void (*take)(struct backend_sink *sink, const backend_upload *upload, const backend_request *request);
	const settings *settings;
	dates *dates;
} backend_sink;

typedef struct {
	setting url;
	bool complete; /* the API's path is not to be added */
	bool direct; /* no proxy applies, whatever the host */
} backend_address;

typedef struct {
	const char *name;
	const char *path; /* of the API */
	const char *other_path; /* that a complete URL may end in too, or NULL */
	int64_t max_age; /* of data that the server takes; 0 for any */
	bool opentelemetry; /* obeys the OTEL_EXPORTER_OTLP_ variables, and OTLP's list of statuses to retry */
	bool labels_make_series;
	const char *series_refusal; /* the words of a 429 that is about the number of series, or NULL */
	bool takes_waves; /* a slow server may get several requests at once, since it drops what it gets twice */
	bool splits_hosts; /* an upload is of one host */
	bool keeps_threads;
	bool counts_io_calls; /* wants KIND_IO_CALLS */
	bool takes_retained;

	/* Where to send without --url. A default has no source. */
	backend_address (*address)(void);
	void (*encode)(profile *p, const backend_upload *upload, backend_sink *sink);

	/* The rest may be NULL. */
	unsigned (*unwanted_kinds)(void); /* of sample */
	void (*add_headers)(buffer *lines);
	const char *(*unnamed_service)(const profile *p, const profile_segment *segment);
	labels_id (*web_labels)(profile *p, map *cache, labels_id labels); /* of a sample in a web request */
	bool (*wants_timeline)(const profile *p, const profile_segment *segment);
	void (*add_event)(profile *p, backend_upload *upload, const profile_event *event, labels_id labels);
} backend;

extern const backend backend_pyroscope, backend_datadog, backend_otlp;

#endif
