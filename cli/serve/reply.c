#include "serve/reply.h"

#include <fcntl.h>
#include <string.h>

#include "output/page/page.h"
#include "serve/token.h"
#include "util/text.h"

#define TYPE_JSON "application/json"
#define TYPE_HTML "text/html; charset=utf-8"
#define POLICY "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static enum MHD_Result queue(
	struct MHD_Connection *to, unsigned status, struct MHD_Response *response, const char *type, const char *policy)
{
	if (!response) {
		return MHD_NO;
	}
	const struct {
		unsigned status; /* or 0 for any */
		const char *name, *value;
	} headers[] = {
		{0, "Content-Type", type},
		{0, "Content-Security-Policy", policy},
		{0, "X-Content-Type-Options", "nosniff"},
		{0, "Referrer-Policy", "no-referrer"},
		{0, "Cache-Control", "no-store"},
		{0, "Cross-Origin-Resource-Policy", "same-origin"},
		{MHD_HTTP_UNAUTHORIZED, "WWW-Authenticate", "Bearer realm=\"Sonde\""},
		{MHD_HTTP_METHOD_NOT_ALLOWED, "Allow", "GET, HEAD"},
	};
	for (size_t i = 0; i < COUNT_OF(headers); i++) {
		if (!headers[i].status || headers[i].status == status) {
			MHD_add_response_header(response, headers[i].name, headers[i].value);
		}
	}
	enum MHD_Result queued = MHD_queue_response(to, status, response);
	MHD_destroy_response(response);
	return queued;
}

static struct MHD_Response *response_of(buffer text)
{
	return MHD_create_response_from_buffer(text.length, text.data, MHD_RESPMEM_MUST_FREE);
}

static struct MHD_Response *response_of_error(const char *sentence)
{
	buffer safe = {0}, body = {0};
	text_add_safe(&safe, sentence);
	json_t *object = json_pack("{ss}", "error", buffer_text(&safe));
	char *json = json_dumps(object, JSON_ENSURE_ASCII);
	buffer_printf(&body, "%s\n", json);
	free(json);
	json_decref(object);
	buffer_free(&safe);
	return response_of(body);
}

enum MHD_Result reply_error(struct MHD_Connection *to, unsigned status, const char *format, ...)
{
	buffer sentence = {0};
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&sentence, format, arguments);
	va_end(arguments);
	struct MHD_Response *response = response_of_error(buffer_text(&sentence));
	buffer_free(&sentence);
	return queue(to, status, response, TYPE_JSON, POLICY);
}

enum MHD_Result reply_viewer(struct MHD_Connection *to, unsigned status)
{
	char *nonce = token_new();
	char *policy = memory_printf(
		POLICY "; script-src 'nonce-%s'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'", nonce);
	enum MHD_Result queued = queue(to, status, response_of(page_live_viewer(nonce)), TYPE_HTML, policy);
	free(policy);
	free(nonce);
	return queued;
}

enum MHD_Result reply_job(struct MHD_Connection *to, const job *done, bool is_page)
{
	if (done->status != MHD_HTTP_OK) {
		struct MHD_Response *refusal = response_of_error(done->error);
		/* With this header the viewer says only that the server is busy, and soon asks again. */
		if (refusal && done->status == MHD_HTTP_SERVICE_UNAVAILABLE && !done->hopeless) {
			MHD_add_response_header(refusal, "Retry-After", "2");
		}
		return queue(to, done->status, refusal, TYPE_JSON, POLICY);
	}
	int output = fcntl(done->output, F_DUPFD_CLOEXEC, 0);
	struct MHD_Response *response = output < 0 ? NULL : MHD_create_response_from_fd(done->length, output);
	if (response && is_page) {
		MHD_add_response_header(response, "Content-Disposition", "attachment; filename=\"sonde.html\"");
	}
	return queue(to, MHD_HTTP_OK, response, done->type ? done->type : is_page ? TYPE_HTML : TYPE_JSON, POLICY);
}
