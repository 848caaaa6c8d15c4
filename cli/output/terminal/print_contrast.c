#include "output/terminal/print_contrast.h"

#include <math.h>
#include <string.h>

#include "output/terminal/amounts.h"
#include "store/site.h"

static units_text mean_time(double time)
{
	return scale_format((scale){TYPE_WALL, .divisor = 1}, time);
}

static void add_calls(table *t, const contrast *in, const cause *of)
{
	scale by = {TYPE_OPERATIONS, .divisor = 1};
	units_text slow = scale_format(by, of->calls[SLOW]), ordinary = scale_format(by, of->calls[ORDINARY]);
	if (of->kind != CAUSE_OPERATION) {
		table_text(t, "");
	} else if (in->pair->members[ORDINARY].count && strcmp(slow.text, ordinary.text) != 0) {
		table_cell(t, "%s → %s", ordinary.text, slow.text);
	} else {
		table_text(t, slow.text);
	}
}

/* The last four columns of both tables. */
static void add_cause_columns(table *t, const char *title)
{
	table_column(t, "usually", COLUMN_NUMBER);
	table_column(t, "calls", COLUMN_NUMBER);
	table_column(t, title, COLUMN_TEXT);
	table_column(t, "at", COLUMN_TEXT | COLUMN_MOVABLE);
}

static void add_cause(table *t, const profile *names, const contrast *in, const cause *of)
{
	table_text(t, in->pair->members[ORDINARY].count ? mean_time(of->time[ORDINARY]).text : "");
	add_calls(t, in, of);
	table_text(t, profile_string(names, of->name));
	if (of->kind == CAUSE_OPERATION) {
		table_statement(t);
	}
	amounts_site(t, names, of->site);
}

static void print_extras(screen *out, const profile *names, const contrast *of)
{
	table t = {0};
	table_column(&t, "extra", COLUMN_NUMBER);
	table_column(&t, "main in", COLUMN_NUMBER);
	add_cause_columns(&t, "cause");
	ARRAY_EACH (each, of->causes) {
		table_cell(&t, "+%s", mean_time(cause_extra(each)).text);
		table_style(&t, each->leads ? STYLE_BAD : STYLE_PLAIN);
		table_cell(&t, "%s of %zu", units_count(each->leads).text, of->pair->members[SLOW].count);
		add_cause(&t, names, of, each);
	}
	table_print(&t, out);
}

static void print_tail(screen *out, const analysis *a, const profile *names, const contrast *of)
{
	const endpoint *subject = of->pair->endpoint;
	screen_heading(out, "%s: %s requests, p50 %s, p99 %s", profile_shown(a->p, subject->name),
		units_count((int64_t) subject->durations.count).text, units_duration(endpoint_percentile(subject, 50)).text,
		units_duration(endpoint_percentile(subject, 99)).text);
	if (!contrast_slowest(of)) {
		screen_paragraph(out, NULL, STYLE_PLAIN, "None took longer than the ordinary ones.");
		return;
	}
	const char *verdict = !of->distinct ? " That is too little more for the samples to explain."
		: of->causes.count              ? ""
										: " No one cause stands out.";
	screen_paragraph(out, NULL, STYLE_PLAIN,
		"The slow ones took %s, and the ordinary ones %s.%s The slowest is --request %s.",
		units_duration(llround(of->durations[SLOW])).text, units_duration(llround(of->durations[ORDINARY])).text,
		verdict, request_name(contrast_slowest(of)).text);
	print_extras(out, names, of);
}

void print_tails(screen *out, const analysis *a, const explanation *of)
{
	if (!of->all.count) {
		screen_paragraph(out, NULL, STYLE_PLAIN,
			"There is too little data: a tail needs %d finished requests of one endpoint.", COHORTS_TAIL_PARTS);
		return;
	}
	screen_paragraph(out, NULL, STYLE_PLAIN,
		"Each endpoint's slowest twentieth against its middle half, per request. A cause is \"main\" in a request that "
		"owes it over half of its extra time.");
	ARRAY_EACH (each, of->all) {
		print_tail(out, a, of->cohorts.data->p, each);
	}
	if (of->further || of->too_few) {
		buffer_add_byte(&out->text, '\n');
	}
	if (of->further) {
		screen_paragraph(out, NULL, STYLE_DIM, "%zu more; -n sets the number of endpoints.", of->further);
	}
	if (of->too_few) {
		screen_paragraph(out, NULL, STYLE_DIM, "Left out for having fewer than %d finished requests: %zu endpoint%s.",
			COHORTS_TAIL_PARTS, of->too_few, units_plural((int64_t) of->too_few));
	}
}

static void print_subject(screen *out, const profile *names, const profile_request *request, int64_t matches)
{
	buffer line = {0};
	buffer_printf(&line, "%s, %s, at %s", request_name(request).text, profile_shown(names, request->endpoint),
		units_time(request->start).text);
	if (request->status) {
		buffer_printf(&line, ", status %u", request->status);
	}
	if (matches > 1) {
		buffer_printf(&line, "; the slowest of the trace's %s requests", units_count(matches).text);
	}
	screen_paragraph(out, "Request", STYLE_PLAIN, "%s", line.data);
	buffer_free(&line);
}

static void print_verdict(screen *out, const analysis *a, const profile *names, const contrast *of)
{
	const profile_request *request = contrast_slowest(of);
	const endpoint *subject = of->pair->endpoint;
	buffer line = {0};
	buffer_printf(&line, "%s%s", request->finished ? "" : "over ", units_duration(request->duration).text);
	if (of->pair->members[ORDINARY].count) {
		buffer_printf(&line, "; of the %s requests to %s, an ordinary one took %s", units_count(subject->count).text,
			profile_string(a->p, subject->name), units_duration(llround(of->durations[ORDINARY])).text);
	} else {
		buffer_add_text(&line, "; its endpoint has too few other requests to say what is usual");
	}
	screen_paragraph(out, "Took", STYLE_PLAIN, "%s", line.data);
	buffer_free(&line);
	ARRAY_EACH (each, of->causes) {
		if (of->distinct && each->leads) {
			screen_paragraph(out, "Cause", STYLE_BAD, "%s took %s more than usual%s%s",
				profile_string(names, each->name), units_duration(llround(cause_extra(each))).text,
				each->site ? ", at " : "", site_describe(names, each->site).text);
		}
	}
}

void print_story(screen *out, const story *of, int64_t matches)
{
	ARRAY_EACH (told, of->explanation.all) {
		const profile *names = of->explanation.cohorts.data->p;
		print_subject(out, names, contrast_slowest(told), matches);
		print_verdict(out, &of->usual, names, told);
		table t = {0};
		table_column(&t, "from", COLUMN_NUMBER);
		table_column(&t, "took", COLUMN_NUMBER);
		add_cause_columns(&t, "step");
		ARRAY_EACH (each, told->causes) {
			table_text(&t, mean_time((double) each->start).text);
			table_text(&t, mean_time(each->time[SLOW]).text);
			table_style(&t, told->distinct && each->leads ? STYLE_BAD : STYLE_PLAIN);
			add_cause(&t, names, told, each);
		}
		if (told->causes.count) {
			screen_heading(out, "Its story: all that took a fiftieth of it, by when each began");
		}
		table_print(&t, out);
		buffer_add_byte(&out->text, '\n');
	}
}
