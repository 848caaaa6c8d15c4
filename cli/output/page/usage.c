#include "output/page/usage.h"

#define LINES_MAX 256
#define DEATHS_MAX 50
/* Enough to keep a label set that nothing else uses, and too little to displace one. */
#define POINT_WEIGHT 1e-9

static int earliest_first(const void *left, const void *right)
{
	return COMPARE(((const html_usage_point *) left)->time, ((const html_usage_point *) right)->time);
}

/* Keeps the last point of each bucket. */
static void thin(html_usage_line *line, const html_axis *axis)
{
	ARRAY_SORT(line->points, earliest_first);
	html_usage_point *points = line->points.items;
	size_t kept = 0;
	for (size_t i = 0; i < line->points.count; i++) {
		kept -= kept > 0 && html_axis_floor(axis, points[kept - 1].time) == html_axis_floor(axis, points[i].time);
		points[kept++] = points[i];
	}
	line->points.count = kept;
}

void html_usage_add(html_usage *usage, const html_axis *axis, const profile_heap *heap, uint32_t thread)
{
	html_usage_line *line = ARRAY_AT(usage->lines, thread);
	line->pid = heap->segment->pid;
	line->limit = heap->limit;
	line->largest = heap->used > line->largest ? heap->used : line->largest;
	ARRAY_PUSH(line->points, (html_usage_point){heap->time, heap->used, heap->labels});
	if (line->points.count > (size_t) 2 * HTML_AXIS_BUCKETS_MAX) {
		thin(line, axis);
	}
}

void html_usage_add_death(html_usage *usage, const profile_event *event)
{
	usage->death_count += event->count;
	if (usage->deaths.count < DEATHS_MAX) {
		ARRAY_PUSH(usage->deaths, *event);
	}
}

static int largest_first(const void *left, const void *right)
{
	const html_usage_line *a = left;
	const html_usage_line *b = right;
	return a->largest != b->largest ? COMPARE(b->largest, a->largest) : COMPARE(a->pid, b->pid);
}

static size_t lines_shown(const html_usage *usage)
{
	return usage->lines.count < LINES_MAX ? usage->lines.count : LINES_MAX;
}

void html_usage_settle(html_usage *usage, const html_axis *axis, html_contexts *contexts)
{
	ARRAY_SORT(usage->lines, largest_first);
	for (size_t i = 0; i < lines_shown(usage); i++) {
		html_usage_line *line = &usage->lines.items[i];
		thin(line, axis);
		for (size_t at = 0; at < line->points.count; at++) {
			html_contexts_weigh(contexts, line->points.items[at].labels, POINT_WEIGHT);
		}
	}
	for (size_t i = 0; i < usage->deaths.count; i++) {
		html_contexts_weigh(contexts, usage->deaths.items[i].labels, 1.0 / (double) usage->deaths.count);
	}
}

void html_usage_use_stacks(const html_usage *usage, html_tree *tree)
{
	for (size_t i = 0; i < usage->deaths.count; i++) {
		html_tree_use(tree, usage->deaths.items[i].stack);
	}
}

static void write_deaths(
	const html_usage *usage, const html_axis *axis, const html_tree *tree, html_contexts *contexts, html_page *page)
{
	buffer_add_text(&page->json, "\"deaths\":[");
	for (size_t i = 0; i < usage->deaths.count; i++) {
		const profile_event *death = &usage->deaths.items[i];
		buffer_printf(&page->json, "{\"bucket\":%lld,\"context\":%u,\"pid\":%llu,\"bytes\":%lld,\"stack\":%u},",
			(long long) html_axis_bucket(axis, death->start), html_contexts_id(contexts, death->labels),
			(unsigned long long) death->segment->pid, (long long) death->value, tree->stack_ids[death->stack]);
	}
	html_json_close(&page->json, ']');
	if (usage->death_count > (int64_t) usage->deaths.count) {
		html_page_note(page, "Of %s deaths at the memory limit, %zu are listed.", units_count(usage->death_count).text,
			usage->deaths.count);
	}
}

void html_usage_write(
	const html_usage *usage, const html_axis *axis, const html_tree *tree, html_contexts *contexts, html_page *page)
{
	buffer_add_text(&page->json, "\"heaps\":[");
	for (size_t i = 0; i < lines_shown(usage); i++) {
		const html_usage_line *line = &usage->lines.items[i];
		buffer_printf(&page->json, "{\"pid\":%llu,\"limit\":%lld,\"pointCount\":%zu},", (unsigned long long) line->pid,
			(long long) line->limit, line->points.count);
		for (size_t at = 0; at < line->points.count; at++) {
			const html_usage_point *point = &line->points.items[at];
			html_page_number(page, html_axis_bucket(axis, point->time));
			html_page_number(page, html_contexts_id(contexts, point->labels));
			html_page_number(page, point->bytes);
		}
	}
	html_json_close(&page->json, ']');
	html_page_end_column(page, "usage", "points");
	if (usage->lines.count > LINES_MAX) {
		html_page_note(page, "Memory over time is of the %d largest of %s processes.", LINES_MAX,
			units_count((int64_t) usage->lines.count).text);
	}
	write_deaths(usage, axis, tree, contexts, page);
}

void html_usage_free(html_usage *usage)
{
	for (size_t i = 0; i < usage->lines.count; i++) {
		ARRAY_FREE(usage->lines.items[i].points);
	}
	ARRAY_FREE(usage->lines);
	ARRAY_FREE(usage->deaths);
}
