#include "run/summary.h"

#include <string.h>

#include "read/reader.h"
#include "util/message.h"
#include "util/text.h"

#define HOTTEST_SHOWN 3
#define SAMPLES_TO_TRUST 100

typedef struct {
	profile *profile;
	ARRAY(int64_t) self; /* wall time, by function */
	size_t processes, unfinished;
	const profile_segment *untimed, *slower;
} tally;

static void on_sample(void *context, const profile_sample *sample)
{
	tally *t = context;
	function_id leaf = profile_stack_leaf(t->profile, sample->stack)->function;
	*ARRAY_AT(t->self, leaf) += sample->values[TYPE_WALL];
}

static void on_process_end(void *context, const profile_segment *last)
{
	tally *t = context;
	t->processes++;
	t->unfinished += !last->exited;
	if (strcmp(profile_meta(t->profile, last, "trigger"), "none") == 0) {
		t->untimed = last;
	} else if (strtol(profile_meta(t->profile, last, "hz"), NULL, 10) <
		strtol(profile_meta(t->profile, last, "hz_asked"), NULL, 10)) {
		t->slower = last;
	}
}

static void print_hottest(tally *t)
{
	int64_t total = t->profile->summary.totals[TYPE_WALL];
	for (int rank = 0; rank < HOTTEST_SHOWN && t->self.count; rank++) {
		function_id best = 0;
		for (function_id function = 1; function < t->self.count; function++) {
			best = t->self.items[function] > t->self.items[best] ? function : best;
		}
		if (!t->self.items[best]) {
			break;
		}
		buffer name = {0};
		text_add_fitted(&name, profile_function_name(t->profile, best), 68);
		fprintf(stderr, "  %5.1f%%  %s\n", 100.0 * (double) t->self.items[best] / (double) total, buffer_text(&name));
		buffer_free(&name);
		t->self.items[best] = 0;
	}
}

static void print_caveats(const tally *t)
{
	const profile *p = t->profile;
	if (t->untimed) {
		fputs("  Time was not sampled: ", stderr);
		text_print(stderr, profile_meta(p, t->untimed, "trigger_reason"));
		fputc('\n', stderr);
	} else if (p->summary.samples[TYPE_WALL] < SAMPLES_TO_TRUST) {
		fputs("  That is too few samples to trust the shares: run for longer, or raise --hz.\n", stderr);
	}
	if (t->slower) {
		fprintf(stderr, "  Sampled at %ld Hz only: ", strtol(profile_meta(p, t->slower, "hz"), NULL, 10));
		text_print(stderr, profile_meta(p, t->slower, "trigger_reason"));
		fputc('\n', stderr);
	}
	int64_t dropped = profile_counter_total(p, "dropped.samples");
	if (dropped) {
		fprintf(stderr, "  %s samples were dropped.\n", units_count(dropped).text);
	}
	if (t->unfinished) {
		fprintf(stderr, "  %zu %s killed, replaced or still running, so up to the last second is missing.\n",
			t->unfinished, t->unfinished == 1 ? "process was" : "processes were");
	}
}

void summary_print(const catalog *recorded, const char *path)
{
	tally t = {.profile = profile_new()};
	profile_visitor visitor = {.context = &t, .sample = on_sample, .process_end = on_process_end};
	reader_read(t.profile, recorded, NULL, &visitor, READER_PROGRESS);

	const int64_t *totals = t.profile->summary.totals;
	int64_t samples = t.profile->summary.samples[TYPE_WALL];
	message_note("recorded %zu PHP process%s in %s", t.processes, t.processes == 1 ? "" : "es", path);
	fprintf(stderr, "  %s (%s on the CPU) in %s sample%s; %s allocated; %s exception%s\n",
		units_duration(totals[TYPE_WALL]).text, units_duration(totals[TYPE_CPU]).text, units_count(samples).text,
		units_plural(samples), units_bytes(totals[TYPE_ALLOC]).text, units_count(totals[TYPE_EXCEPTIONS]).text,
		units_plural(totals[TYPE_EXCEPTIONS]));
	print_hottest(&t);
	print_caveats(&t);

	buffer next = {0};
	buffer_add_text(&next, *path == '-' ? "Next: sonde report ./" : "Next: sonde report ");
	text_add_shell_word(&next, path);
	text_print(stderr, next.data);
	fputc('\n', stderr);
	buffer_free(&next);
	ARRAY_FREE(t.self);
	profile_free(t.profile);
}
