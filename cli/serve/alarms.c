#include "serve/alarms.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <string.h>
#include <unistd.h>

#include "serve/routes.h"
#include "util/files.h"
#include "util/message.h"

/* It rests this many times as long as a look took, within these bounds. */
#define REST_FACTOR 100
#define REST_MIN (5 * NS_PER_SECOND)
#define REST_MAX (120 * NS_PER_SECOND)
#define RAISED_MAX 256
#define ENDPOINTS_SHOWN 5

static const char *text_of(const json_t *object, const char *member)
{
	const char *text = json_string_value(json_object_get(object, member));
	return text ? text : "";
}

static void raise_alarm(alarms *of, const json_t *verdict)
{
	message_warning("%s", text_of(verdict, "text"));
	const json_t *endpoints = json_object_get(verdict, "endpoints");
	for (size_t i = 0; i < MIN(json_array_size(endpoints), ENDPOINTS_SHOWN); i++) {
		const json_t *each = json_array_get(endpoints, i);
		message_note("  %s: %s", text_of(each, "name"), text_of(each, "text"));
	}
	if (of->raised.count == RAISED_MAX) {
		memmove(of->raised.items, of->raised.items + 1, --of->raised.count * sizeof(int64_t));
	}
	ARRAY_PUSH(of->raised, json_integer_value(json_object_get(json_object_get(verdict, "deploy"), "time")));
}

static void conclude(alarms *of)
{
	buffer text = {0};
	if (of->look->status == MHD_HTTP_OK && lseek(of->look->output, 0, SEEK_SET) == 0 &&
		files_read(dup(of->look->output), of->look->length, &text)) {
		json_t *verdicts = json_loadb(buffer_text(&text), text.length, 0, NULL);
		for (size_t i = 0; i < json_array_size(verdicts); i++) {
			raise_alarm(of, json_array_get(verdicts, i));
		}
		json_decref(verdicts);
		of->last_time = of->time;
	}
	buffer_free(&text);
	jobs_release(of->look);
	of->look = NULL;
	int64_t now = units_monotonic();
	of->due = now + MIN(MAX(REST_FACTOR * (now - of->began), REST_MIN), REST_MAX);
}

void alarms_tend(alarms *of, const serve_config *config)
{
	if (of->look && of->look->status) {
		conclude(of);
	}
	if (of->look || units_monotonic() < of->due) {
		return;
	}
	word_list options = {0};
	ARRAY_PUSH(options, memory_printf("--last=%" PRId64, of->last_time));
	ARRAY_EACH (time, of->raised) {
		ARRAY_PUSH(options, memory_printf("--raised=%" PRId64, *time));
	}
	of->began = units_monotonic();
	of->time = units_now();
	of->look = jobs_ask(routes_words(config, "alarms", options), LANE_OWN, 0);
}

void alarms_free(alarms *of)
{
	if (of->look) {
		jobs_release(of->look);
	}
	ARRAY_FREE(of->raised);
}
