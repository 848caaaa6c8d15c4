#include <string.h>

#include "analysis/caveats.h"
#include "output/terminal/print.h"

#define MODES_MAX 4

/* Appends "3 things", after a comma unless it comes first. */
static void add_count(buffer *to, int64_t count, const char *one, const char *many)
{
	buffer_printf(to, "%s%s %s", to->length ? ", " : "", units_count(count).text, count == 1 ? one : many);
}

static void print_line(screen *out, const char *label, buffer *text)
{
	if (text->length) {
		screen_paragraph(out, label, STYLE_PLAIN, "%s", text->data);
	}
	buffer_free(text);
}

static void print_span(screen *out, const analysis *a)
{
	const profile_summary *summary = &a->p->summary;
	const requests *seen = &a->requests;
	buffer line = {0};
	buffer_printf(&line, "%s from %s", units_duration(summary->last_time - summary->first_time).text,
		units_time(summary->first_time).text);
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
	print_line(out, "Recorded", &line);
}

static void print_program(screen *out, const analysis *a)
{
	static const struct {
		const char *key, *title;
	} facts[] = {
		{"service", "service "}, {"env", "env "}, {"version", "version "}, {"php_version", "PHP "}, {"sapi", ""}};
	buffer line = {0};
	if (a->requests.endpoints.count == 1 && a->requests.endpoints.items[0].name) {
		buffer_add_text(&line, profile_string(a->p, a->requests.endpoints.items[0].name));
	}
	for (size_t f = 0; f < COUNT_OF(facts); f++) {
		size_t values = 0;
		for (size_t i = 0; i < a->meta.rows.count; i++) {
			values += strcmp(profile_string(a->p, KEY_HIGH(a->meta.rows.items[i].key)), facts[f].key) == 0;
		}
		if (values) {
			buffer_printf(&line, "%s%s%s", line.length ? ", " : "", facts[f].title, analysis_meta(a, facts[f].key));
		}
		if (values > 1) {
			buffer_printf(&line, " and %zu more", values - 1);
		}
	}
	if (line.length && *analysis_meta(a, "opcache")) {
		buffer_printf(&line, ", opcache %s%s", strcmp(analysis_meta(a, "opcache"), "1") == 0 ? "on" : "off",
			strcmp(analysis_meta(a, "jit"), "1") == 0 ? ", JIT available" : "");
	}
	print_line(out, "Program", &line);
}

static void print_time(screen *out, const analysis *a)
{
	static const char *const states[SAMPLING_STATES] = {"on the CPU", "asleep or blocked", "waiting for a CPU"};
	int64_t wall = a->p->summary.totals[TYPE_WALL];
	if (!wall) {
		return;
	}
	buffer line = {0};
	buffer_add_text(&line, units_duration(wall).text);
	if (a->requests.served) {
		buffer_printf(&line, ", %s per request", units_duration(wall / a->requests.served).text);
	}
	for (profile_sample_kind state = SAMPLE_CPU; state < SAMPLING_STATES; state++) {
		buffer_printf(&line, "%s %.1f%% %s", state ? "," : ":",
			100 * (double) sampling_time(&a->sampling, state) / (double) wall, states[state]);
	}
	print_line(out, "Time", &line);
}

static void print_memory(screen *out, const analysis *a)
{
	const int64_t *totals = a->p->summary.totals;
	buffer line = {0};
	if (totals[TYPE_ALLOC]) {
		buffer_printf(&line, "%s allocated in %s blocks", units_bytes(totals[TYPE_ALLOC]).text,
			units_count(totals[TYPE_ALLOC_COUNT]).text);
	}
	int64_t peak = 0;
	for (size_t i = 0; i < a->requests.endpoints.count; i++) {
		int64_t largest = a->requests.endpoints.items[i].peak_memory;
		peak = largest > peak ? largest : peak;
	}
	if (peak) {
		buffer_printf(&line, "%sa peak of %s", line.length ? ", " : "", units_bytes(peak).text);
	}
	print_line(out, "Memory", &line);
}

static void print_engine(screen *out, const analysis *a)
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
		const event_sums *sums = &a->events.kinds[shown[i].kind];
		if (sums->count) {
			add_count(&line, sums->count, shown[i].one, shown[i].many);
			buffer_printf(&line, " in %s", units_duration(sums->duration).text);
		}
	}
	if (a->p->summary.totals[TYPE_EXCEPTIONS]) {
		add_count(&line, a->p->summary.totals[TYPE_EXCEPTIONS], "exception", "exceptions");
	}
	if (a->events.kinds[SONDE_EVENT_FATAL].count) {
		add_count(&line, a->events.kinds[SONDE_EVENT_FATAL].count, "fatal error", "fatal errors");
	}
	print_line(out, "Engine", &line);
}

static void print_mode(screen *out, const profile *p, const sampling_mode *mode, const char *label)
{
	buffer line = {0};
	buffer_add_text(&line, mode->trigger ? profile_string(p, mode->trigger) : "unknown");
	if (mode->observations[SAMPLE_CPU]) {
		buffer_printf(&line, ", measured at %.0f Hz on the CPU", sampling_rate(mode, SAMPLE_CPU));
	}
	if (mode->observations[SAMPLE_SLEEP]) {
		buffer_printf(&line, "%s %.0f Hz asleep", mode->observations[SAMPLE_CPU] ? " and" : ", measured at",
			sampling_rate(mode, SAMPLE_SLEEP));
	}
	if (mode->hz && mode->hz_asked && mode->hz != mode->hz_asked) {
		buffer_printf(&line, " (set to %s Hz; %s Hz was asked for)", profile_string(p, mode->hz),
			profile_string(p, mode->hz_asked));
	} else if (mode->hz) {
		buffer_printf(&line, " (set to %s Hz)", profile_string(p, mode->hz));
	}
	if (mode->reason) {
		buffer_printf(&line, ": %s", profile_string(p, mode->reason));
	}
	print_line(out, label, &line);
}

static void print_sampling(screen *out, const analysis *a)
{
	size_t modes = a->sampling.modes.count;
	for (size_t i = 0; i < view_rows(MODES_MAX, modes); i++) {
		print_mode(out, a->p, &a->sampling.modes.items[i], i ? "" : "Trigger");
	}
	if (modes > MODES_MAX) {
		screen_paragraph(out, "", STYLE_PLAIN, "and %zu more, which --json lists", modes - MODES_MAX);
	}
	int64_t samples = analysis_samples(a);
	if (samples && type_unit(a->type) == UNIT_NANOSECONDS) {
		screen_paragraph(out, "Samples", STYLE_PLAIN, "%s, so chance moves a share by up to %.1f points",
			units_count(samples).text, caveats_margin(samples));
	} else if (samples && caveats_samples_tell(a->type)) {
		screen_paragraph(out, "Samples", STYLE_PLAIN, "%s of %s, which stand for %s", units_count(samples).text,
			type_name(a->type), type_format(a->type, a->p->summary.totals[a->type]).text);
	}
}

void print_overview(screen *out, const analysis *a)
{
	print_span(out, a);
	print_program(out, a);
	print_time(out, a);
	print_memory(out, a);
	print_engine(out, a);
	print_sampling(out, a);
	caveats found = caveats_new(a);
	for (size_t i = 0; i < found.count; i++) {
		screen_paragraph(out, "Warning", STYLE_WARNING, "%s", found.items[i].text);
	}
	caveats_free(&found);
}
