#include "output/page/facts.h"

#include "analysis/problems.h"

#define VALUES_SHOWN 3

static void add_fact(buffer *json, const char *name, const char *value)
{
	if (*value) {
		buffer_printf(json, "[\"%s\",", name);
		html_json_text(json, value);
		html_json_close(json, ']');
	}
}

/* Lists the distinct values that the segments have for a meta key. */
static void list_meta(const profile *p, const char *key, buffer *list)
{
	map seen = {0};
	size_t count = 0;
	for (size_t i = 0; i < p->segments.count; i++) {
		string_id value = profile_label_value(p, p->segments.items[i]->meta, key);
		if (value != 0 && (*map_at(&seen, value))++ == 0 && count++ < VALUES_SHOWN) {
			buffer_printf(list, "%s%s", count > 1 ? ", " : "", profile_string(p, value));
		}
	}
	if (count > VALUES_SHOWN) {
		buffer_printf(list, " and %zu more", count - VALUES_SHOWN);
	}
	map_free(&seen);
}

static void list_options(const char *option, const filter_list *values, buffer *list)
{
	for (size_t i = 0; i < values->count; i++) {
		buffer_printf(list, " %s %s", option, values->items[i]);
	}
}

static void add_filters(buffer *json, const filter *only)
{
	buffer list = {0};
	if (only->since) {
		buffer_printf(&list, " --since %s", units_time(only->since).text);
	}
	if (only->until) {
		buffer_printf(&list, " --until %s", units_time(only->until).text);
	}
	if (only->slower_than) {
		buffer_printf(&list, " --slower-than %s", units_duration(only->slower_than).text);
	}
	list_options("--label", &only->labels, &list);
	list_options("--focus", &only->focus, &list);
	list_options("--ignore", &only->ignore, &list);
	list_options("--hide", &only->hide, &list);
	add_fact(json, "Filters", list.length ? list.data + 1 : "");
	buffer_free(&list);
}

static void write_title(const profile *p, const query *what, html_page *page)
{
	buffer title = {0};
	list_meta(p, "service", &title);
	if (title.length == 0) {
		list_meta(p, "command", &title);
	}
	html_page_text(page, "title", title.length ? title.data : what->inputs[0]);
	buffer_free(&title);
}

static void write_warnings(const profile *p, buffer *json)
{
	static const char *const losses[][2] = {
		{"dropped.samples", "Samples"}, {"dropped.requests", "Requests"}, {"dropped.events", "Events"}};
	buffer_add_text(json, "\"warnings\":[");
	for (size_t i = 0; i < COUNT_OF(losses); i++) {
		int64_t lost = profile_counter_total(p, losses[i][0]);
		if (lost > 0) {
			buffer_printf(json, "\"%s dropped while recording: %s.\",", losses[i][1], units_count(lost).text);
		}
	}
	if (p->summary.damaged > 0) {
		buffer_printf(json, "\"Damaged files, skipped wholly or in part: %zu.\",", p->summary.damaged);
	}
	if (p->summary.evicted) {
		html_json_text(json, profile_string(p, p->summary.evicted));
		buffer_add_byte(json, ',');
	}
	char **problems = problems_describe(p);
	for (char **text = problems; *text; text++) {
		html_json_text(json, *text);
		buffer_add_byte(json, ',');
		free(*text);
	}
	free(problems);
	html_json_close(json, ']');
}

void html_facts_write(const profile *p, const query *what, html_page *page)
{
	static const char *const metas[][2] = {{"Service", "service"}, {"Environment", "env"}, {"Version", "version"},
		{"Command", "command"}, {"Host", "host"}, {"PHP", "php_version"}, {"Server API", "sapi"},
		{"Sampling rate (Hz)", "hz"}, {"Probes", "probes"}, {"Sonde", "sonde_version"}};
	buffer *json = &page->json;
	write_title(p, what, page);
	write_warnings(p, json);
	buffer_printf(json, "\"processes\":%lld,\"requestCount\":%lld,\"samples\":{", (long long) p->summary.processes,
		(long long) p->summary.requests);
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		buffer_printf(json, "\"%s\":%lld,", type_name(type), (long long) p->summary.samples[type]);
	}
	html_json_close(json, '}');

	buffer_add_text(json, "\"facts\":[");
	for (size_t i = 0; i < COUNT_OF(metas); i++) {
		buffer list = {0};
		list_meta(p, metas[i][1], &list);
		add_fact(json, metas[i][0], buffer_text(&list));
		buffer_free(&list);
	}
	add_filters(json, &what->filter);
	html_json_close(json, ']');
}
