#include "read/filter.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "store/pattern.h"
#include "util/message.h"
#include "util/text.h"

#define DAY (86400 * NS_PER_SECOND)
#define STATUS_DIGITS 3
#define STATUS_SEPARATORS ", "

void filter_list_add(filter_list *to, const char *name, const char *text)
{
	if (to->count == FILTER_REPEATS_MAX) {
		message_usage("%s can be given at most %d times", name, FILTER_REPEATS_MAX);
	}
	to->items[to->count++] = text;
}

void filter_add_label(filter *to, const char *name, const char *text)
{
	if (*text == '=' || !strchr(text, '=')) {
		message_usage("%s takes KEY=VALUE, such as endpoint=/cart, not '%s'", name, text);
	}
	filter_list_add(&to->labels, name, text);
}

void filter_add_pattern(filter_list *to, const char *name, const char *text)
{
	pattern_free(pattern_new(name, text));
	filter_list_add(to, name, text);
}

static const char *next_status(const char *at)
{
	return at + strspn(at, STATUS_SEPARATORS);
}

void filter_add_status(filter *to, const char *name, const char *text)
{
	const char *at = next_status(text);
	do {
		if (!isdigit((unsigned char) *at) || strspn(at, "0123456789xX") != STATUS_DIGITS) {
			message_usage("%s takes an HTTP status, such as 404, 5xx or 401,403, not '%s'", name, text);
		}
		at = next_status(at + STATUS_DIGITS);
	} while (*at);
	filter_list_add(&to->statuses, name, text);
}

void filter_set_request(filter *to, const char *name, const char *text)
{
	if (to->request_text) {
		message_usage("%s can be given only once", name);
	}
	if (!request_id_parse(text, &to->request)) {
		message_usage("%s takes an id from the table of slowest requests, such as 3fa9c1d2-42, or a hexadecimal "
					  "trace id, not '%s'",
			name, text);
	}
	to->request_text = text;
}

static int64_t parse_time(const char *name, const char *text, int64_t now, int64_t day_start)
{
	int64_t time;
	if (!units_parse_time(text, now, day_start, &time)) {
		message_usage("%s takes " UNITS_TIME_FORMS "; not '%s'", name, text);
	}
	return time > 0 ? time : 1; /* 0 would mean no bound */
}

void filter_set_times(filter *to, const char *since, const char *until)
{
	int64_t now = units_now();
	if (since) {
		to->since = parse_time("--since", since, now, now - DAY);
	}
	if (until) {
		to->until = parse_time("--until", until, now, since && to->since > 1 ? to->since : now - DAY);
	}
	if (since && until && to->since >= to->until) {
		message_usage(
			"--since (%s) is not before --until (%s)", units_time(to->since).text, units_time(to->until).text);
	}
}

bool filter_judges_requests(const filter *of)
{
	return of->slower_than || of->faster_than || of->statuses.count || of->request_text || of->wants_request;
}

bool filter_allows(const filter *only, const char *key, const char *value)
{
	bool asked = false;
	for (size_t i = 0, length = strlen(key); i < only->labels.count; i++) {
		const char *text = only->labels.items[i];
		if (text_starts_with(text, key) && text[length] == '=') {
			if (strcmp(text + length + 1, value) == 0) {
				return true;
			}
			asked = true;
		}
	}
	return !asked;
}

bool filter_is_set(const filter *of)
{
	return of->since || of->until || filter_judges_requests(of) || of->labels.count || of->focus.count ||
		of->ignore.count || of->hide.count;
}

static bool has_status(const filter_list *wanted, uint32_t status)
{
	char digits[16];
	bool comparable = snprintf(digits, sizeof(digits), "%u", status) == STATUS_DIGITS;
	for (size_t i = 0; comparable && i < wanted->count; i++) {
		for (const char *at = next_status(wanted->items[i]); *at; at = next_status(at + STATUS_DIGITS)) {
			size_t same = 0;
			while (same < STATUS_DIGITS && (at[same] == digits[same] || !isdigit((unsigned char) at[same]))) {
				same++;
			}
			if (same == STATUS_DIGITS) {
				return true;
			}
		}
	}
	return false;
}

bool filter_passes_request(const filter *only, const profile *p, const profile_request *request)
{
	return (!only->slower_than || request->duration > only->slower_than) &&
		(!only->faster_than || (request->finished && request->duration < only->faster_than)) &&
		(!only->statuses.count || has_status(&only->statuses, request->status)) &&
		(!only->request_text || request_id_matches(&only->request, request)) &&
		(!only->wants_request || only->wants_request(only->context, p, request));
}

/* Exact, and in a form that can be typed again. */
static units_text duration_word(int64_t duration)
{
	units_text word;
	bool in_seconds = duration >= NS_PER_SECOND;
	snprintf(word.text, sizeof(word.text), "%.12g%s", (double) duration / (in_seconds ? NS_PER_SECOND : NS_PER_MS),
		in_seconds ? "s" : "ms");
	return word;
}

static void add_options(buffer *to, const filter *of, bool as_words)
{
	units_text since = units_time(of->since), until = units_time(of->until);
	units_text slower = (as_words ? duration_word : units_duration)(of->slower_than);
	units_text faster = (as_words ? duration_word : units_duration)(of->faster_than);
	const struct {
		const char *option;
		filter_list values;
	} parts[] = {{"--since", {{since.text}, of->since != 0}}, {"--until", {{until.text}, of->until != 0}},
		{"--slower-than", {{slower.text}, of->slower_than != 0}},
		{"--faster-than", {{faster.text}, of->faster_than != 0}}, {"--status", of->statuses},
		{"--request", {{of->request_text}, of->request_text != NULL}}, {"--label", of->labels}, {"--focus", of->focus},
		{"--ignore", of->ignore}, {"--hide", of->hide}};
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		for (size_t at = 0; at < parts[i].values.count; at++) {
			buffer_printf(to, "%s%s ", to->length ? " " : "", parts[i].option);
			(as_words ? text_add_shell_word : buffer_add_text)(to, parts[i].values.items[at]);
		}
	}
}

char *filter_describe(const filter *of)
{
	buffer text = {0};
	buffer_extend(&text, 0);
	add_options(&text, of, false);
	return text.data;
}

void filter_add_words(buffer *to, const filter *of)
{
	add_options(to, of, true);
}

char *filter_describe_requests(const filter *of)
{
	return filter_describe(&(filter){.slower_than = of->slower_than,
		.faster_than = of->faster_than,
		.statuses = of->statuses,
		.request_text = of->request_text});
}
