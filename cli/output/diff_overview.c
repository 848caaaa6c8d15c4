#include "output/diff_overview.h"

#include <math.h>
#include <string.h>

#include "output/change.h"

#define MACHINE_NOTABLE 0.05
#define NAMES_LISTED 3

static void add_side(overview *to, const comparison *c, int which, const char *title)
{
	const side *of = &c->sides[which];
	buffer line = {0};
	buffer_printf(&line, "%s: %s ", title, type_format(of->type, of->total).text);
	if (of->type == TYPE_RETAINED) {
		int64_t count = (int64_t) of->data->retentions.all.count;
		buffer_printf(&line, "of %s in %s heap%s", types[of->type].title, units_count(count).text, units_plural(count));
	} else if (!type_is_counted(of->type)) {
		buffer_printf(&line, "of %s in %s samples", types[of->type].title, units_count(of->samples).text);
	} else {
		buffer_add_text(&line, overview_counted_noun(of->type));
	}
	if (c->strata.per_request && c->strata.divisors[which] == 1) {
		buffer_printf(&line, " %s 1 %s", type_is_counted(of->type) ? "in" : "and", of->served ? "request" : "run");
	} else if (c->strata.per_request) {
		buffer_printf(&line, "; %s for each of %s %s",
			scale_format(change_scale(c), (double) of->total / c->strata.divisors[which]).text,
			units_count(llround(c->strata.divisors[which])).text, of->served ? "requests" : "runs");
	}
	if (of->cpu_queue) {
		buffer_printf(&line, "; not counting %s of waiting for a CPU", units_duration(of->cpu_queue).text);
	}
	overview_add(to, which == BEFORE ? "Before" : "After", STYLE_PLAIN, line.data);
	ARRAY_EACH (notice, of->p->summary.notices) {
		overview_add_caveat(to, notice->code, profile_string(of->p, notice->text));
	}
}

typedef enum {
	ONLY_BEFORE,
	ONLY_AFTER,
	AROUND_JOBS,
	PAST_LIMIT,
} absence;

static absence absence_of(const stratum *of)
{
	return of->overflow ? PAST_LIMIT : stratum_fewest(of) ? AROUND_JOBS : of->sizes[BEFORE] ? ONLY_BEFORE : ONLY_AFTER;
}

/* Names the endpoints that are not compared for one reason. A pooled one is compared, but not by itself. */
static void add_absent(buffer *to, const comparison *c, absence why, bool with_pooled)
{
	static const char *const reasons[] = {
		"Only before", "Only after", "The run around jobs that are not the same", "Past sonde.max_label_values"};
	size_t count = 0;
	ARRAY_EACH (each, c->strata.unmatched) {
		if (absence_of(each) != why || (each->pooled && !with_pooled)) {
			continue;
		}
		if (!count++) {
			buffer_printf(to, "%s%s: %s", to->length ? " " : "", reasons[why], change_endpoint_name(c, each));
		} else if (count <= NAMES_LISTED) {
			buffer_printf(to, ", %s", change_endpoint_name(c, each));
		}
	}
	if (count > NAMES_LISTED) {
		buffer_printf(to, " and %s more", units_count((int64_t) (count - NAMES_LISTED)).text);
	}
	if (count) {
		buffer_add_text(to, ".");
	}
}

static void add_left_out(overview *to, const comparison *c, bool with_pooled, bool files)
{
	buffer line = {0};
	for (absence why = ONLY_BEFORE; why <= PAST_LIMIT; why++) {
		add_absent(&line, c, why, with_pooled);
	}
	if (files) {
		buffer_printf(
			&line, "%sOperations on files, which are recorded only when slow or frequent.", line.length ? " " : "");
	}
	overview_add(to, "Left out", STYLE_PLAIN, line.data);
}

/* Says why the change is not that between the two lines above it. */
static void add_mix(overview *to, const verdict *v)
{
	const comparison *c = v->c;
	scale by = change_scale(c);
	bool same = true;
	for (int which = BEFORE; which < SIDES; which++) {
		double plain = (double) c->sides[which].total / c->strata.divisors[which];
		double weighed = which == BEFORE ? v->whole.before : v->whole.after;
		same &= strcmp(scale_format(by, plain).text, scale_format(by, weighed).text) == 0;
	}
	if (!same && !c->strata.same_mix) {
		overview_add(to, "Mix", STYLE_PLAIN,
			memory_printf("The mix of endpoints differs. With the same mix on both sides: %s → %s.",
				scale_format(by, v->whole.before).text, scale_format(by, v->whole.after).text));
	}
}

static void add_change(overview *to, const verdict *v)
{
	const comparison *c = v->c;
	buffer line = {0};
	buffer_printf(&line, "%s (%s%s)", change_share(v->whole).text, change_amount(c, v->whole).text,
		c->strata.per_request ? " per request" : "");
	if (!v->whole.real) {
		buffer_add_text(&line, ", which noise could explain");
	} else if (fabs(v->whole.after / v->whole.before - 1 - v->change) >= 0.005) {
		buffer_printf(&line, "; %+.1f%% with the machine's speed taken out", 100 * v->change);
	}
	if (v->hidden) {
		buffer_printf(&line, "; but a part that really grew adds %.1f%%", 100 * v->change);
	}
	overview_add(to, "Change", v->hidden ? STYLE_BAD : v->whole.real ? change_style(v->whole) : STYLE_PLAIN, line.data);
}

static void add_machine(overview *to, const comparison *c)
{
	if (fabs(c->machine.factor - 1) >= MACHINE_NOTABLE) {
		overview_add(to, "Machine", STYLE_PLAIN,
			memory_printf("Code that kept its share took %.0f%% %s CPU time. That is put down to the machine; --noise "
						  "limits how much can be.",
				100 * fabs(c->machine.factor - 1), c->machine.factor > 1 ? "more" : "less"));
	}
}

overview overview_of_diff(const verdict *v, const char *const titles[SIDES])
{
	overview lines = {0};
	add_side(&lines, v->c, BEFORE, titles[BEFORE]);
	add_side(&lines, v->c, AFTER, titles[AFTER]);
	add_left_out(&lines, v->c, false, false);
	add_mix(&lines, v);
	add_change(&lines, v);
	add_machine(&lines, v->c);
	if (v->change > 0) {
		overview_add(&lines, "Cause", STYLE_PLAIN, change_blame(v));
	}
	const side *sides = v->c->sides;
	if (sides->type == TYPE_RETAINED &&
		sides[BEFORE].data->retentions.all.count != sides[AFTER].data->retentions.all.count) {
		overview_add(&lines, "Warning", STYLE_WARNING,
			memory_strdup("The sides have different numbers of heaps, and each is the sum of its own."));
	}
	if (v->rough) {
		overview_add(&lines, "Warning", STYLE_WARNING,
			memory_strdup("There are too few samples to tell small changes from chance."));
	}
	return lines;
}

overview overview_of_endpoints(const comparison *c, const endpoint_changes *each, const char *const titles[SIDES])
{
	overview lines = {0};
	add_side(&lines, c, BEFORE, titles[BEFORE]);
	add_side(&lines, c, AFTER, titles[AFTER]);
	add_left_out(&lines, c, true, each->without_files);
	buffer line = {0};
	buffer_printf(&line, "Of %s endpoint%s on both sides, %s grew and %s fell.",
		units_count((int64_t) each->all.count).text, units_plural((int64_t) each->all.count),
		units_count((int64_t) each->grown).text, units_count((int64_t) each->fallen).text);
	if (each->unjudged) {
		buffer_printf(&line, " %s had too few samples to judge.", units_count((int64_t) each->unjudged).text);
	}
	overview_add(&lines, "Change", each->grown ? STYLE_BAD : STYLE_PLAIN, line.data);
	add_machine(&lines, c);
	return lines;
}
