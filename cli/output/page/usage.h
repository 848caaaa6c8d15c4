/* Each thread's memory in use over time, and the deaths at the memory limit. */
#ifndef SONDE_PAGE_USAGE_H
#define SONDE_PAGE_USAGE_H

#include "output/page/axis.h"
#include "output/page/contexts.h"
#include "output/page/tree.h"
#include "store/visitor.h"

typedef struct {
	int64_t time, bytes;
	labels_id labels;
} html_usage_point;

typedef struct {
	uint64_t pid;
	int64_t limit, largest;
	ARRAY(html_usage_point) points;
} html_usage_line;

/* A zeroed one is empty. */
typedef struct {
	ARRAY(html_usage_line) lines; /* by thread while it grows, then the largest first */
	ARRAY(profile_event) deaths;
	int64_t death_count;
} html_usage;

/* `thread` is dense over all processes. */
void html_usage_add(html_usage *usage, const html_axis *axis, const profile_heap *heap, uint32_t thread);
void html_usage_add_death(html_usage *usage, const profile_event *event);
/* Ends the growth, and makes the points count for their label sets. */
void html_usage_settle(html_usage *usage, const html_axis *axis, html_contexts *contexts);
void html_usage_use_stacks(const html_usage *usage, html_tree *tree);
void html_usage_write(
	const html_usage *usage, const html_axis *axis, const html_tree *tree, html_contexts *contexts, html_page *page);
void html_usage_free(html_usage *usage);

#endif
