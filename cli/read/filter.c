#include "read/filter.h"

#include <string.h>

#include "store/pattern.h"
#include "util/buffer.h"
#include "util/message.h"

#define DAY (86400 * NS_PER_SECOND)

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

bool filter_is_set(const filter *of)
{
	return of->since || of->until || of->slower_than || of->labels.count || of->focus.count || of->ignore.count ||
		of->hide.count;
}

char *filter_describe(const filter *of)
{
	units_text since = units_time(of->since), until = units_time(of->until), slower = units_duration(of->slower_than);
	const struct {
		const char *option;
		filter_list values;
	} parts[] = {{"--since", {{since.text}, of->since != 0}}, {"--until", {{until.text}, of->until != 0}},
		{"--slower-than", {{slower.text}, of->slower_than != 0}}, {"--label", of->labels}, {"--focus", of->focus},
		{"--ignore", of->ignore}, {"--hide", of->hide}};
	buffer text = {0};
	buffer_extend(&text, 0);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		for (size_t at = 0; at < parts[i].values.count; at++) {
			buffer_printf(&text, "%s%s %s", text.length ? " " : "", parts[i].option, parts[i].values.items[at]);
		}
	}
	return text.data;
}
