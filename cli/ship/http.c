#include "ship/http.h"

#include <jansson.h>
#include <string.h>

#include "util/stop.h"
#include "output/export/protobuf.h"
#include "util/message.h"

#define ANSWER_KEPT (256 << 10) /* more than any secret, so that one at the start is seen whole */
#define QUOTE_MAX 300
#define POLL_MS 1000

/* Of google.rpc.Status, and of OTLP's response with its partial_success. */
enum {
	STATUS_MESSAGE = 2,
	RESPONSE_PARTIAL = 1,
	PARTIAL_REJECTED = 1,
	PARTIAL_MESSAGE = 2,
};

typedef struct {
	CURL *curl;
	struct curl_slist *headers;
	buffer answer;
	CURLcode code;
	char detail[CURL_ERROR_SIZE];
} transfer;

void http_init(http_client *client, const agent_config *config)
{
	*client = (http_client){.config = config};
	buffer problem = {0};
	if (!credentials_load(&client->credentials, &config->to, &problem)) {
		message_die("%s", buffer_text(&problem));
	}
	client->transfers = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_multi_init() : NULL;
	if (!client->transfers) {
		message_die("cannot start libcurl");
	}
}

void http_refresh(http_client *client)
{
	credentials fresh;
	buffer problem = {0};
	if (credentials_load(&fresh, &client->config->to, &problem)) {
		credentials_free(&client->credentials);
		client->credentials = fresh;
	} else {
		credentials_free(&fresh);
	}
	buffer_free(&problem);
}

static size_t keep_answer(char *bytes, size_t size, size_t count, void *context)
{
	buffer *answer = context;
	if (answer->length < ANSWER_KEPT) {
		buffer_add(answer, bytes, count);
	}
	return count;
}

static int check_stop(void *context, curl_off_t to_read, curl_off_t read, curl_off_t to_write, curl_off_t written)
{
	return stop_overdue();
}

static struct curl_slist *header_list(const http_client *client, const char *content_type, bool gzipped)
{
	char *type = memory_printf("Content-Type: %s", content_type);
	struct curl_slist *list = curl_slist_append(curl_slist_append(NULL, type), "Expect:");
	free(type);
	if (gzipped) {
		list = curl_slist_append(list, "Content-Encoding: gzip");
	}
	for (size_t i = 0; i < client->credentials.headers.count; i++) {
		list = curl_slist_append(list, client->credentials.headers.items[i]);
	}
	return list;
}

/* libcurl verifies certificates and host names, and follows no redirect, unless it is told otherwise. */
static CURL *new_handle(const http_client *client, char detail[CURL_ERROR_SIZE])
{
	CURL *curl = curl_easy_init();
	if (!curl) {
		message_die("cannot start libcurl");
	}
	const destination *to = &client->config->to;
	curl_easy_setopt(curl, CURLOPT_URL, to->url);
	curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, to->socket);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "sonde/" SONDE_VERSION);
	curl_easy_setopt(curl, CURLOPT_USERNAME, client->credentials.user);
	curl_easy_setopt(curl, CURLOPT_PASSWORD, client->credentials.password);
	curl_easy_setopt(curl, CURLOPT_SSLCERT, to->cert_file.text);
	curl_easy_setopt(curl, CURLOPT_SSLKEY, to->key_file.text);
	if (to->ca_file.text) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, to->ca_file.text);
		curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
	}
	if (to->direct) {
		curl_easy_setopt(curl, CURLOPT_PROXY, "");
	}
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long) (client->config->timeout / NS_PER_MS));
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, check_stop);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_answer);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
	return curl;
}

static void judge_failure(http_outcome *outcome, const destination *to, CURLcode code, const char *detail)
{
	/* A slim image has no authorities at all. */
	bool untrusted = code == CURLE_PEER_FAILED_VERIFICATION || (code == CURLE_SSL_CACERT_BADFILE && !to->ca_file.text);
	bool lasting = untrusted || code == CURLE_SSL_CACERT_BADFILE || code == CURLE_SSL_CERTPROBLEM ||
		code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
	outcome->verdict = lasting ? HTTP_MISCONFIGURED : HTTP_OUTAGE;
	outcome->cause = -(long) code;
	buffer_printf(&outcome->text, "cannot send to %s: %s%s", to->shown, *detail ? detail : curl_easy_strerror(code),
		untrusted ? " (--ca-file names the authority to trust)" : "");
}

static http_verdict verdict_of(long status, const char *answer, const backend *kind)
{
	if (status >= 200 && status < 300) {
		return HTTP_DELIVERED;
	}
	if (status < 400 || status == 401 || status == 403 || status == 404 || status == 405 || status == 407) {
		return HTTP_MISCONFIGURED;
	}
	if (status == 429 && kind->series_refusal && strstr(answer, kind->series_refusal)) {
		return HTTP_CROWDED;
	}
	if (status == 429 || status == 502 || status == 503 || status == 504) {
		return HTTP_OUTAGE;
	}
	if (kind->opentelemetry) {
		return HTTP_REJECTED;
	}
	if (status == 408) {
		return HTTP_OUTAGE;
	}
	return status >= 500 ? HTTP_SUSPECT : HTTP_REJECTED;
}

/* The server's own words, from JSON, protobuf or plain text. */
static void quote(buffer *to, const http_client *client, protobuf_field words)
{
	json_t *json = json_loadb(words.bytes, words.length, 0, NULL);
	json_t *message = json_object_get(json, "message");
	if (json_is_string(message)) {
		words = (protobuf_field){json_string_value(message), json_string_length(message), 0};
	}
	buffer raw = {0}, safe = {0};
	buffer_add(&raw, words.bytes, words.length);
	credentials_redact(&client->credentials, &safe, settings_trim(raw.data));
	if (safe.length) {
		buffer_printf(to, ": %.*s%s", QUOTE_MAX, safe.data, safe.length > QUOTE_MAX ? "..." : "");
	}
	buffer_free(&raw);
	buffer_free(&safe);
	json_decref(json);
}

static void judge_answer(http_outcome *outcome, const http_client *client, long status, const transfer *ended)
{
	const destination *to = &client->config->to;
	const buffer *answer = &ended->answer;
	const char *type = NULL;
	curl_off_t seconds = 0;
	curl_easy_getinfo(ended->curl, CURLINFO_CONTENT_TYPE, &type);
	curl_easy_getinfo(ended->curl, CURLINFO_RETRY_AFTER, &seconds);
	outcome->verdict = verdict_of(status, buffer_text(answer), to->backend);
	outcome->cause = status;
	if (seconds > 0) {
		outcome->retry_after = (seconds < HTTP_RETRY_AFTER_MAX ? seconds : HTTP_RETRY_AFTER_MAX) * NS_PER_SECOND;
	}

	protobuf_field whole = {buffer_text(answer), answer->length, 0};
	if (outcome->verdict == HTTP_DELIVERED) {
		protobuf_field partial = protobuf_find(whole, RESPONSE_PARTIAL);
		if (to->backend->opentelemetry && partial.length) {
			outcome->rejected = (int64_t) protobuf_find(partial, PARTIAL_REJECTED).number;
			quote(&outcome->text, client, protobuf_find(partial, PARTIAL_MESSAGE));
		}
		return;
	}
	buffer_printf(&outcome->text, "%s answered %ld", to->shown, status);
	if (status == 401 || status == 403 || status == 407) {
		buffer_add_text(&outcome->text,
			status == 403 ? " (forbidden): check the credentials and the tenant"
						  : " (unauthorized): the credentials are missing or wrong");
	} else if (outcome->verdict == HTTP_MISCONFIGURED) {
		buffer_printf(&outcome->text, " (%s): check that the URL is that of %s, and that it takes profiles",
			status < 400 ? "a redirect, which is not followed" : "no such API", to->backend->name);
	} else {
		quote(&outcome->text, client, type && strstr(type, "proto") ? protobuf_find(whole, STATUS_MESSAGE) : whole);
	}
}

static void begin_transfer(const http_client *client, transfer *own, const http_request *request)
{
	own->code = CURLE_FAILED_INIT; /* until libcurl tells how it ended */
	own->curl = new_handle(client, own->detail);
	own->headers = header_list(client, request->content_type, request->gzipped);
	curl_easy_setopt(own->curl, CURLOPT_HTTPHEADER, own->headers);
	curl_easy_setopt(own->curl, CURLOPT_POSTFIELDS, buffer_text(&request->body));
	curl_easy_setopt(own->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t) request->body.length);
	curl_easy_setopt(own->curl, CURLOPT_WRITEDATA, &own->answer);
	curl_multi_add_handle(client->transfers, own->curl);
}

static http_outcome end_transfer(const http_client *client, transfer *own)
{
	/* A status is an answer, even if the rest of it never came. */
	http_outcome outcome = {0};
	long status = 0;
	curl_easy_getinfo(own->curl, CURLINFO_RESPONSE_CODE, &status);
	if (status >= 200) {
		judge_answer(&outcome, client, status, own);
	} else {
		judge_failure(&outcome, &client->config->to, own->code, own->detail);
	}
	curl_multi_remove_handle(client->transfers, own->curl);
	curl_easy_cleanup(own->curl);
	curl_slist_free_all(own->headers);
	buffer_free(&own->answer);
	return outcome;
}

void http_post(http_client *client, http_request *requests, size_t count)
{
	transfer *all = memory_alloc(count, sizeof(*all));
	for (size_t i = 0; i < count; i++) {
		begin_transfer(client, &all[i], &requests[i]);
	}
	for (int running; curl_multi_perform(client->transfers, &running) == CURLM_OK && running;) {
		if (curl_multi_poll(client->transfers, NULL, 0, POLL_MS, NULL) != CURLM_OK) {
			break;
		}
	}
	for (const CURLMsg *end; (end = curl_multi_info_read(client->transfers, &(int){0}));) {
		for (size_t i = 0; i < count; i++) {
			all[i].code = all[i].curl == end->easy_handle ? end->data.result : all[i].code;
		}
	}
	for (size_t i = 0; i < count; i++) {
		requests[i].outcome = end_transfer(client, &all[i]);
	}
	free(all);
}

http_outcome http_connect(http_client *client)
{
	char detail[CURL_ERROR_SIZE] = "";
	http_outcome outcome = {0};
	CURL *curl = new_handle(client, detail);
	curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
	CURLcode code = curl_easy_perform(curl);
	if (code != CURLE_OK) {
		judge_failure(&outcome, &client->config->to, code, detail);
	}
	curl_easy_cleanup(curl);
	return outcome;
}

void http_free(http_client *client)
{
	curl_multi_cleanup(client->transfers);
	credentials_free(&client->credentials);
}
