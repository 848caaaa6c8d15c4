/* The Datadog Agent's profile upload: a multipart form of event.json and profile.pprof. */
#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "ship/backends/backend.h"
#include "ship/backends/datadog_container.h"
#include "ship/backends/datadog_profile.h"
#include "util/text.h"

#define DEFAULT_SOCKET "/var/run/datadog/apm.socket"

static json_t *timestamp(int64_t time, bool with_fraction)
{
	char day[32] = "";
	struct tm parts;
	if (gmtime_r(&(time_t){time / NS_PER_SECOND}, &parts)) {
		strftime(day, sizeof(day), "%Y-%m-%dT%H:%M:%S", &parts);
	}
	return with_fraction ? json_sprintf("%s.%09" PRId64 "Z", day, time % NS_PER_SECOND) : json_sprintf("%sZ", day);
}

/* The list has no escapes, so what would split a tag, or leave a colon at its edge, becomes an underscore. */
static void add_tag(buffer *tags, const char *key, const char *value)
{
	if (!*key || !*value) {
		return;
	}
	buffer_add_text(tags, tags->length ? "," : "");
	size_t start = tags->length, colon = start + strlen(key);
	buffer_printf(tags, "%s:%s", key, value);
	for (size_t i = start; i < tags->length; i++) {
		char *at = &tags->data[i];
		if (*at == ',' || (unsigned char) *at < ' ' || (*at == ':' && (i < colon || i == tags->length - 1))) {
			*at = '_';
		}
	}
}

static const char *meta_of(const profile *p, const backend_upload *upload, const char *key)
{
	return profile_string(p, profile_label_value(p, upload->resource.meta, key));
}

/* A process has its own id. Merged workers get one that lasts as long as their host's name and service. */
static void format_runtime_id(buffer *to, const profile *p, const backend_upload *upload)
{
	XXH128_canonical_t id;
	const char *host = meta_of(p, upload, "host");
	const char *service = profile_string(p, profile_label_value(p, upload->resource.labels, "service"));
	XXH128_canonicalFromHash(&id, XXH3_128bits_withSeed(service, strlen(service), XXH3_64bits(host, strlen(host))));
	if (!upload->several_processes) {
		memcpy(id.digest, upload->first->process_id, sizeof(id.digest));
	}
	for (size_t i = 0; i < sizeof(id.digest); i++) {
		buffer_printf(to, "%s%02x", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", id.digest[i]);
	}
}

static json_t *tag_list(const profile *p, const backend_upload *upload)
{
	buffer tags = {0}, runtime_id = {0};
	profile_labels labels = profile_labels_at(p, upload->resource.labels);
	for (size_t i = 0; i < labels.count; i++) {
		add_tag(&tags, profile_string(p, labels.items[i].key), profile_string(p, labels.items[i].value));
	}
	const char *zts = meta_of(p, upload, "zts"), *engine = *zts == '1' ? "zend-zts-ndebug" : "zend-nts-ndebug";
	const char *arch = meta_of(p, upload, "arch");
	char *platform = memory_printf("%s-unknown-linux-gnu", arch), *pid = memory_printf("%" PRIu64, upload->first->pid);
	format_runtime_id(&runtime_id, p, upload);
	const char *const own[][2] = {
		{"language", "php"},
		{"profiler_version", SONDE_VERSION},
		{"process_id", upload->several_processes ? "" : pid},
		{"runtime-id", buffer_text(&runtime_id)},
		{"runtime_version", meta_of(p, upload, "php_version")},
		{"php.sapi", meta_of(p, upload, "sapi")},
		{"runtime_engine", *zts ? engine : ""},
		{"runtime_platform", *arch ? platform : ""},
	};
	for (size_t i = 0; i < COUNT_OF(own); i++) {
		if (!profile_label_value(p, upload->resource.labels, own[i][0])) {
			add_tag(&tags, own[i][0], own[i][1]);
		}
	}
	json_t *list = json_string(buffer_text(&tags));
	buffer_free(&tags);
	buffer_free(&runtime_id);
	free(platform);
	free(pid);
	return list;
}

static const char *counter_name(const char *name)
{
	static const char *const names[][2] = {
		{"exact.allocations", "allocations_count"},
		{"exact.bytes", "allocations_size"},
		{"exact.exceptions", "exceptions_count"},
	};
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (strcmp(name, names[i][0]) == 0) {
			return names[i][1];
		}
	}
	return name;
}

static json_t *counts_object(const profile *p, map counts, const char *(*rename)(const char *) )
{
	json_t *object = json_object();
	const map_entry *entry;
	for (size_t at = 0; (entry = map_next(&counts, &at));) {
		const char *name = profile_string(p, (string_id) entry->key);
		json_object_set_new(object, rename ? rename(name) : name, json_integer((json_int_t) entry->value));
	}
	return object;
}

/* Counts go with the first request of an upload only. The caller frees the text. */
static char *event_json(const profile *p, const backend_upload *upload, bool with_counts)
{
	bool with_endpoints = with_counts && upload->endpoints.count && datadog_profile_has_endpoints();
	time_span span = upload->resource.span;
	int64_t started = MIN(upload->first->start, span.first); /* a segment begins after its first samples */
	json_t *event = json_pack("{ss ss s[s] so so so so sn so s{s{so}}}", "version", "4", "family", "php", "attachments",
		"profile.pprof", "start", timestamp(span.first, true), "end", timestamp(span.last, true), "tags_profiler",
		tag_list(p, upload), "endpoint_counts",
		with_endpoints ? counts_object(p, upload->endpoints, NULL) : json_null(), "process_tags", "internal",
		counts_object(p, with_counts ? upload->counters : (map){0}, counter_name), "info", "application", "start_time",
		timestamp(started, false));
	char *text = json_dumps(event, JSON_COMPACT);
	json_decref(event);
	return text ? text : memory_strdup("{}");
}

static void add_part(buffer *to, const char *boundary, const char *name, const char *file, const char *headers)
{
	buffer_printf(to, "--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n%s\r\n", boundary, name,
		file, headers);
}

/* The form is written here, and not by libcurl, because a request is stored before it is sent. */
static void take_upload(backend_sink *sink, const backend_upload *upload, const char *event, const buffer *pprof)
{
	/* A hash of the content cannot be in the content. */
	XXH128_hash_t hash = XXH3_128bits_withSeed(pprof->data, pprof->length, XXH3_64bits(event, strlen(event)));
	char *boundary = memory_printf("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
	char *type = memory_printf("multipart/form-data; boundary=%s", boundary);
	buffer body = {0};
	add_part(&body, boundary, "event", "event.json", "Content-Type: application/json\r\n");
	buffer_printf(&body, "%s\r\n", event);
	add_part(&body, boundary, "profile.pprof", "profile.pprof", "");
	buffer_add(&body, pprof->data, pprof->length);
	buffer_printf(&body, "\r\n--%s--\r\n", boundary);
	sink->take(sink, upload, &(backend_request){&body, type, false, "profile"});
	buffer_free(&body);
	free(type);
	free(boundary);
}

static void encode(profile *p, const backend_upload *upload, backend_sink *sink)
{
	size_t next = 0;
	do {
		buffer pprof = {0};
		bool first = next == 0;
		size_t samples = datadog_profile_write(&pprof, p, upload, &next);
		if (samples || (first && (upload->endpoints.count || upload->counters.count))) {
			char *event = event_json(p, upload, first);
			take_upload(sink, upload, event, &pprof);
			free(event);
		}
		buffer_free(&pprof);
	} while (next < upload->resource.cells.count);
}

/* These variables name the Agent of this node or pod, which Datadog's own clients reach without a proxy. */
static backend_address address(void)
{
	static char url[512];
	setting whole = settings_variable("DD_TRACE_AGENT_URL");
	setting host = settings_variable("DD_AGENT_HOST"), port = settings_variable("DD_TRACE_AGENT_PORT");
	if (whole.text || (host.text && text_starts_with(host.text, "unix://"))) {
		return (backend_address){.url = whole.text ? whole : host, .direct = true};
	}
	if (!host.text && !port.text) {
		bool has_socket = access(DEFAULT_SOCKET, F_OK) == 0;
		return (backend_address){.url.text = has_socket ? "unix://" DEFAULT_SOCKET : "http://localhost:8126"};
	}
	const char *name = host.text ? host.text : "localhost";
	bool bare_ipv6 = *name != '[' && strchr(name, ':') != strrchr(name, ':');
	snprintf(url, sizeof(url), "%s%s%s%s:%s", strstr(name, "://") ? "" : "http://", bare_ipv6 ? "[" : "", name,
		bare_ipv6 ? "]" : "", port.text ? port.text : "8126");
	return (backend_address){.url = {url, host.text ? host.source : port.source}, .direct = true};
}

static void add_headers(buffer *lines)
{
	buffer_add_text(lines, "DD-EVP-ORIGIN: sonde\nDD-EVP-ORIGIN-VERSION: " SONDE_VERSION "\nConnection: close\n");
	datadog_container_add_headers(lines);
	const char *external = settings_variable("DD_EXTERNAL_ENV").text;
	if (external) {
		buffer_printf(lines, "Datadog-External-Env: %.*s\n", (int) strcspn(external, "\r\n"), external);
	}
}

static const char *unnamed_service(const profile *p, const profile_segment *segment)
{
	if (strcmp(profile_meta(p, segment, "sapi"), "cli") != 0) {
		return "web.request";
	}
	const char *command = profile_meta(p, segment, "command"), *slash = strrchr(command, '/');
	const char *script = slash ? slash + 1 : command;
	return *script ? script : "cli.command";
}

const backend backend_datadog = {
	.name = "datadog",
	.path = "/profiling/v1/input",
	.other_path = "/api/v2/profile",
	.keeps_threads = true,
	.counts_io_calls = true,
	.address = address,
	.encode = encode,
	.unwanted_kinds = datadog_profile_unwanted_kinds,
	.add_headers = add_headers,
	.unnamed_service = unnamed_service,
	.wants_timeline = datadog_profile_has_timeline,
	.add_event = datadog_profile_add_event,
};
