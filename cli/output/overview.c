#include "output/overview.h"

#include <string.h>

#include "analysis/caveats.h"
#include "output/terminal/amounts.h"
#include "util/text.h"

#define MODES_MAX 4

/* Appends "3 things", after a comma unless it comes first. */
static void add_count(buffer *to, int64_t count, const char *one, const char *many)
{
	buffer_printf(to, "%s%s %s", to->length ? ", " : "", units_count(count).text, count == 1 ? one : many);
}

void overview_add(overview *to, const char *label, screen_style style, char *text)
{
	if (text && *text) {
		ARRAY_PUSH(*to, (overview_line){label, style, text});
	} else {
		free(text);
	}
}

void overview_print(overview lines, screen *out)
{
	ARRAY_EACH (line, lines) {
		screen_paragraph(out, line->label, line->style, "%s", line->text);
		free(line->text);
	}
	ARRAY_FREE(lines);
}

static void add_span(overview *to, const analysis *a)
{
	const profile_summary *summary = &a->p->summary;
	const requests *seen = a->requests;
	buffer line = {0};
	buffer_printf(&line, "%s from %s", units_duration(summary->span.last - summary->span.first).text,
		units_time(summary->span.first).text);
	add_count(&line, summary->processes, "process", "processes");
	if (seen->served > seen->jobs) {
		add_count(&line, seen->served - seen->jobs, "request", "requests");
	}
	if (seen->jobs) {
		add_count(&line, seen->jobs, "job", "jobs");
	}
	if (seen->scripts) {
		add_count(&line, seen->scripts, "command-line run", "command-line runs");
	}
	if (seen->unfinished) {
		buffer_printf(&line, " (%s unfinished)", units_count(seen->unfinished).text);
	}
	overview_add(to, "Recorded", STYLE_PLAIN, line.data);
}

static void add_program(overview *to, const analysis *a)
{
	static const struct {
		const char *key, *title;
	} facts[] = {
		{"service", "service "}, {"env", "env "}, {"version", "version "}, {"php_version", "PHP "}, {"sapi", ""}};
	buffer line = {0};
	if (a->requests->endpoints.count == 1 && a->requests->endpoints.items[0].name) {
		buffer_add_text(&line, profile_string(a->p, a->requests->endpoints.items[0].name));
	}
	for (size_t f = 0; f < COUNT_OF(facts); f++) {
		size_t values;
		const char *commonest = analysis_meta(a, facts[f].key, &values);
		if (values) {
			buffer_printf(&line, "%s%s%s", line.length ? ", " : "", facts[f].title, commonest);
		}
		if (values > 1) {
			buffer_printf(&line, " and %zu more", values - 1);
		}
	}
	if (line.length && *analysis_meta(a, "opcache", NULL)) {
		buffer_printf(&line, ", opcache %s%s", strcmp(analysis_meta(a, "opcache", NULL), "1") == 0 ? "on" : "off",
			strcmp(analysis_meta(a, "jit", NULL), "1") == 0 ? ", JIT available" : "");
	}
	overview_add(to, "Program", STYLE_PLAIN, line.data);
}

static void add_time(overview *to, const analysis *a)
{
	static const char *const states[TIME_STATES] = {"on the CPU", "asleep or blocked", "waiting for a CPU"};
	int64_t wall = profile_total(a->p, TYPE_WALL);
	if (!wall) {
		return;
	}
	buffer line = {0};
	buffer_add_text(&line, units_duration(wall).text);
	if (a->requests->served) {
		buffer_printf(&line, ", %s per request", units_duration(wall / a->requests->served).text);
	}
	for (unsigned state = SONDE_SAMPLE_CPU; state < TIME_STATES; state++) {
		buffer_printf(&line, "%s %.1f%% %s", state ? "," : ":", 100 * (double) analysis_time(a, state) / (double) wall,
			states[state]);
	}
	overview_add(to, "Time", STYLE_PLAIN, line.data);
}

const char *overview_counted_noun(profile_type type)
{
	return type == TYPE_IO_READ ? "read" : type == TYPE_IO_WRITE ? "written" : types[type].title;
}

static void add_calls(overview *to, const analysis *a)
{
	int64_t divisor = analysis_divisor(a, TYPE_OPERATIONS);
	buffer line = {0};
	for (sonde_operation_kind kind = 0; kind < SONDE_OPERATION_KINDS; kind++) {
		operation_sums sums = a->operations.kinds[kind];
		if (sums.count) {
			buffer_printf(&line, "%s%s %s in %s", line.length ? ", " : "",
				scale_format((scale){TYPE_OPERATIONS, .divisor = divisor}, (double) sums.count).text,
				sonde_operation_kind_name(kind),
				scale_format((scale){TYPE_WALL, .divisor = divisor}, (double) sums.time).text);
		}
	}
	for (profile_type type = TYPE_IO_READ; type <= TYPE_IO_WRITE; type++) {
		int64_t bytes = profile_total(a->p, type);
		if (bytes) {
			buffer_printf(&line, "%s%s %s", line.length ? ", " : "",
				scale_format((scale){type, .divisor = divisor}, (double) bytes).text, overview_counted_noun(type));
		}
	}
	if (line.length) {
		overview_add(to, "Calls", STYLE_PLAIN, memory_printf("%s%s", divisor ? "per request: " : "", line.data));
	}
	buffer_free(&line);
}

static void add_memory(overview *to, const analysis *a)
{
	buffer line = {0};
	if (profile_total(a->p, TYPE_ALLOC)) {
		buffer_printf(&line, "%s allocated in %s blocks", units_bytes(profile_total(a->p, TYPE_ALLOC)).text,
			units_count(profile_total(a->p, TYPE_ALLOC_COUNT)).text);
	}
	if (a->peak_memory) {
		buffer_printf(&line, "%sa peak of %s", line.length ? ", " : "", units_bytes(a->peak_memory).text);
	}
	overview_add(to, "Memory", STYLE_PLAIN, line.data);
}

static void add_engine(overview *to, const analysis *a)
{
	static const struct {
		sonde_event_kind kind;
		const char *one, *many;
	} shown[] = {
		{SONDE_EVENT_COMPILE, "file compiled", "files compiled"},
		{SONDE_EVENT_EVAL, "eval", "evals"},
		{SONDE_EVENT_GC, "garbage collection", "garbage collections"},
	};
	buffer line = {0};
	for (size_t i = 0; i < COUNT_OF(shown); i++) {
		const event_sums *sums = &a->data->events[shown[i].kind];
		if (sums->count) {
			add_count(&line, sums->count, shown[i].one, shown[i].many);
			buffer_printf(&line, " in %s", units_duration(sums->duration).text);
		}
	}
	if (profile_total(a->p, TYPE_EXCEPTIONS)) {
		add_count(&line, profile_total(a->p, TYPE_EXCEPTIONS), "exception", "exceptions");
	}
	if (a->data->events[SONDE_EVENT_FATAL].count) {
		add_count(&line, a->data->events[SONDE_EVENT_FATAL].count, "fatal error", "fatal errors");
	}
	overview_add(to, "Engine", STYLE_PLAIN, line.data);
}

static void add_mode(overview *to, const profile *p, const sampling_mode *mode, const char *label)
{
	buffer line = {0};
	buffer_add_text(&line, mode->trigger ? profile_string(p, mode->trigger) : "unknown");
	if (mode->observations[SONDE_SAMPLE_CPU]) {
		buffer_printf(&line, ", measured at %.0f Hz on the CPU", sampling_rate(mode, SONDE_SAMPLE_CPU));
	}
	if (mode->observations[SONDE_SAMPLE_SLEEP]) {
		buffer_printf(&line, "%s %.0f Hz asleep", mode->observations[SONDE_SAMPLE_CPU] ? " and" : ", measured at",
			sampling_rate(mode, SONDE_SAMPLE_SLEEP));
	}
	if (mode->hz) {
		buffer_printf(&line, " (set to %s%s%s Hz", profile_string(p, mode->hz_least), mode->hz_least ? " to " : "",
			profile_string(p, mode->hz));
		if (mode->hz_asked && mode->hz != mode->hz_asked) {
			buffer_printf(&line, "; %s Hz was asked for", profile_string(p, mode->hz_asked));
		}
		buffer_add_byte(&line, ')');
	}
	if (mode->reason) {
		buffer_printf(&line, ": %s", profile_string(p, mode->reason));
	}
	overview_add(to, label, STYLE_PLAIN, line.data);
}

static char *describe_margin(const profile *p, profile_type type, int64_t samples)
{
	int64_t worth = analysis_effective_samples(p, type);
	buffer line = {0};
	buffer_add_text(&line, units_count(samples).text);
	/* Even at a fixed rate, weights differ a little. */
	if (samples >= CAVEATS_SAMPLES_ENOUGH && llabs(worth - samples) > samples / 4) {
		buffer_printf(&line, ", worth %s of equal weight", units_count(worth).text);
	}
	buffer_printf(&line, ", so chance moves a share by up to %.1f points", caveats_margin(p, type));
	return line.data;
}

static void add_sampling(overview *to, const analysis *a, profile_type type)
{
	for (size_t i = 0; i < MIN(MODES_MAX, a->modes.count); i++) {
		add_mode(to, a->p, &a->modes.items[i], i ? "" : "Trigger");
	}
	if (a->modes.count > MODES_MAX) {
		overview_add(
			to, "", STYLE_PLAIN, memory_printf("and %zu more, which --json lists", a->modes.count - MODES_MAX));
	}
	int64_t samples = analysis_samples(a->p, type);
	if (samples && caveats_samples_tell(type)) {
		overview_add(to, "Samples", STYLE_PLAIN,
			type_is_time(type) ? describe_margin(a->p, type, samples)
							   : memory_printf("%s of %s, which stand for %s", units_count(samples).text,
									 types[type].name, type_format(type, profile_total(a->p, type)).text));
	}
}

static void add_overhead(overview *to, const analysis *a)
{
	char *text = overhead_describe(&a->overhead);
	if (text) {
		overview_add(to, "Overhead", STYLE_PLAIN,
			memory_printf("%s%s", text, a->p->summary.narrowed ? "; for all their work" : ""));
	}
	free(text);
}

void overview_add_caveat(overview *to, const char *code, const char *text)
{
	bool usual = strcmp(code, NOTICE_HISTORY) == 0;
	overview_add(to, usual ? "History" : "Warning", usual ? STYLE_PLAIN : STYLE_WARNING, memory_strdup(text));
}

static void add_warnings(overview *to, const analysis *a, profile_type type, bool of_time_too)
{
	caveats found = caveats_new(a, type);
	ARRAY_EACH (each, found) {
		if (of_time_too || !text_starts_with(each->code, "opcache_")) {
			overview_add_caveat(to, each->code, each->text);
		}
	}
	caveats_free(&found);
}

overview overview_of_report(const analysis *a, profile_type type)
{
	overview lines = {0};
	add_span(&lines, a);
	add_program(&lines, a);
	add_time(&lines, a);
	add_calls(&lines, a);
	add_memory(&lines, a);
	add_engine(&lines, a);
	add_sampling(&lines, a, type);
	add_overhead(&lines, a);
	add_warnings(&lines, a, type, true);
	return lines;
}

static void add_retentions(overview *to, const retentions *taken)
{
	time_span shown = {0};
	ARRAY_EACH (each, taken->all) {
		time_span_include(&shown, each->last.paths.heap.time, each->last.paths.heap.time);
	}
	buffer line = {0};
	units_text first = units_time(shown.first), last = units_time(shown.last);
	add_count(&line, taken->count, "snapshot", "snapshots");
	buffer_printf(&line, "; each heap's last is shown, from %s", first.text);
	if (strcmp(first.text, last.text) != 0) {
		buffer_printf(&line, " to %s", last.text);
	}
	buffer_printf(&line, ". The longest pause was %s.", units_duration(taken->longest_pause).text);
	overview_add(to, "Memory", STYLE_PLAIN, line.data);
}

overview overview_of_retentions(const analysis *a)
{
	overview lines = {0};
	add_span(&lines, a);
	add_program(&lines, a);
	if (a->data->retentions.count) {
		add_retentions(&lines, &a->data->retentions);
	}
	add_warnings(&lines, a, TYPE_RETAINED, false);
	return lines;
}
