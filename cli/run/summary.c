#include "run/summary.h"

#include <string.h>

#include "analysis/caveats.h"
#include "analysis/findings.h"
#include "output/terminal/print.h"
#include "read/reader.h"
#include "store/site.h"
#include "util/message.h"
#include "util/text.h"

#define FINDINGS_SHOWN 3
#define HOTTEST_SHOWN 3
#define KEEPER_PART 20 /* one that is shown has at least this part of the heap */
#define NAME_WIDTH 68
#define NAME_INDENT 10

static void print_hottest(const analysis *a)
{
	ranking functions = costs_by_function(&a->calls);
	for (size_t i = 0; i < MIN(HOTTEST_SHOWN, functions.rows.count) && functions.rows.items[i].self; i++) {
		buffer name = {0};
		text_add_fitted(&name, profile_function_name(a->p, (function_id) functions.rows.items[i].key), NAME_WIDTH);
		fprintf(stderr, "  %5.1f%%  %s\n", 100.0 * (double) functions.rows.items[i].self / (double) a->total,
			buffer_text(&name));
		buffer_free(&name);
	}
	ranking_free(&functions);
}

static void print_costliest_operation(const analysis *a)
{
	const operation_cost *first = a->operations.all.count ? a->operations.all.items : NULL;
	if (first) {
		fprintf(stderr, "  The costliest operation took %s in %s call%s:\n", units_duration(first->time).text,
			units_count(first->count).text, units_plural(first->count));
		screen name = {0}, site = {0};
		screen_add_statement(&name, STYLE_PLAIN, profile_string(a->p, first->name), NAME_WIDTH);
		screen_add(&site, STYLE_PLAIN, site_describe(a->p, first->asker).text, NAME_WIDTH);
		fprintf(stderr, "%*s%s\n%*s%s\n", NAME_INDENT, "", buffer_text(&name.text), NAME_INDENT, "",
			buffer_text(&site.text));
		buffer_free(&name.text);
		buffer_free(&site.text);
	}
}

static void print_keepers(const analysis *a)
{
	size_t shown = 0;
	ARRAY_EACH (row, a->retainers.all) {
		if (row->meaning || row->bytes < a->retainers.bytes / KEEPER_PART || shown == HOTTEST_SHOWN) {
			continue;
		}
		if (!shown++) {
			fprintf(stderr, "  Of %s in use at the last snapshot, the most was kept by:\n",
				units_bytes(a->retainers.bytes).text);
		}
		buffer path = {0};
		text_add_fitted(&path, row->brief_path, NAME_WIDTH);
		fprintf(
			stderr, "  %5.1f%%  %s\n", 100.0 * (double) row->bytes / (double) a->retainers.bytes, buffer_text(&path));
		buffer_free(&path);
	}
	ARRAY_EACH (failure, a->data->retentions.failures.rows) {
		fputs("  A snapshot of who keeps the memory failed: ", stderr);
		text_print(stderr, profile_string(a->p, (string_id) failure->key));
		fputs(".\n", stderr);
	}
}

static void print_caveats(const profile *p)
{
	const profile_segment *untimed = NULL, *slower = NULL;
	size_t unfinished = 0;
	for (size_t i = 0; i < p->segments.count; i++) {
		const profile_segment *last = p->segments.items[i];
		if (i + 1 < p->segments.count && p->segments.items[i + 1]->process == last->process) {
			continue;
		}
		unfinished += !last->exited;
		if (strcmp(profile_meta(p, last, "trigger"), "none") == 0) {
			untimed = last;
		} else if (strtol(profile_meta(p, last, "hz"), NULL, 10) <
			strtol(profile_meta(p, last, "hz_asked"), NULL, 10)) {
			slower = last;
		}
	}
	if (untimed) {
		fputs("  Time was not sampled: ", stderr);
		text_print(stderr, profile_meta(p, untimed, "trigger_reason"));
		fputc('\n', stderr);
	} else if (profile_effective_samples(p, types[TYPE_WALL].measure) < CAVEATS_SAMPLES_ENOUGH) {
		fputs("  That is too few samples to trust the shares: run for longer, or raise --hz.\n", stderr);
	}
	if (slower) {
		fprintf(stderr, "  Sampled at %ld Hz only: ", strtol(profile_meta(p, slower, "hz"), NULL, 10));
		text_print(stderr, profile_meta(p, slower, "trigger_reason"));
		fputc('\n', stderr);
	}
	int64_t dropped = profile_counter_total(p, SONDE_COUNTER_DROPPED_SAMPLES);
	if (dropped) {
		fprintf(stderr, "  %s samples were dropped.\n", units_count(dropped).text);
	}
	if (unfinished) {
		fprintf(stderr, "  %zu %s killed, replaced or still running, so up to the last second is missing.\n",
			unfinished, unfinished == 1 ? "process was" : "processes were");
	}
}

static void print_causes(const analysis *a, const findings *found, const query *what)
{
	screen out = screen_open_errors();
	print_findings(&out, a->p, found, what, FINDINGS_SHOWN);
	fprintf(stderr, "\n%s\n", buffer_text(&out.text));
	buffer_free(&out.text);
}

void summary_print(const catalog *recorded, const char *path)
{
	aggregate *data =
		reader_aggregate(&(aggregate_shape){.keeps = KEEP_OVERVIEW | KEEP_NAMES}, recorded, NULL, READER_PROGRESS);
	const profile *p = data->p;
	int64_t samples = profile_samples(p, types[TYPE_WALL].measure);
	message_note(
		"recorded %u PHP process%s in %s", profile_process_count(p), profile_process_count(p) == 1 ? "" : "es", path);
	fprintf(stderr, "  %s (%s on the CPU) in %s sample%s; %s allocated; %s exception%s\n",
		units_duration(profile_total(p, TYPE_WALL)).text, units_duration(profile_total(p, TYPE_CPU)).text,
		units_count(samples).text, units_plural(samples), units_bytes(profile_total(p, TYPE_ALLOC)).text,
		units_count(profile_total(p, TYPE_EXCEPTIONS)).text, units_plural(profile_total(p, TYPE_EXCEPTIONS)));
	analysis a = analysis_new(data, TYPE_WALL);
	findings found = findings_new(&a, recorded, NULL);
	query what = {.inputs = (char *const *) &path, .input_count = 1};
	print_hottest(&a);
	print_costliest_operation(&a);
	print_keepers(&a);
	print_caveats(p);
	if (found.all.count || found.enough_data) {
		print_causes(&a, &found, &what);
	}

	char *next = query_command(&what, "report");
	fputs("Next: ", stderr);
	text_print(stderr, next);
	fputc('\n', stderr);
	free(next);
	findings_free(&found);
	analysis_free(&a);
}
