#include "output/terminal/print_diff.h"

#include <math.h>
#include <stdio.h>

#include "output/page/html.h"
#include "analysis/caveats.h"
#include "output/terminal/amounts.h"

#define MACHINE_NOTABLE 0.05

static scale scale_of(const comparison *c)
{
	return (scale){.type = c->sides->type, .divisor = c->per_request};
}

static units_text signed_amount(const comparison *c, double value)
{
	units_text result;
	snprintf(result.text, sizeof(result.text), "%c%.30s", value < 0 ? '-' : '+',
		scale_format(scale_of(c), fabs(value)).text);
	return result;
}

static units_text relative_change(difference of)
{
	units_text result = {"new"};
	if (of.before > 0 && of.after > 0) {
		snprintf(result.text, sizeof(result.text), "%+.1f%%", 100 * (of.after / of.before - 1));
	} else if (of.after <= 0) {
		snprintf(result.text, sizeof(result.text), "%s", of.before > 0 ? "gone" : "none");
	}
	return result;
}

static void print_side(screen *out, const comparison *c, int which, const char *title)
{
	const side *of = &c->sides[which];
	buffer line = {0};
	buffer_printf(&line, "%s: %s of %s in %s samples", title, type_format(of->type, of->total).text,
		scale_title((scale){.type = of->type}).text, units_count(of->samples).text);
	if (c->per_request && c->divisors[which] == 1) {
		buffer_printf(&line, " and 1 %s", of->served ? "request" : "run");
	} else if (c->per_request) {
		buffer_printf(&line, "; %s for each of %s %s",
			scale_format(scale_of(c), (double) of->total / c->divisors[which]).text,
			units_count(llround(c->divisors[which])).text, of->served ? "requests" : "runs");
	}
	if (of->cpu_queue) {
		buffer_printf(&line, "; not counting %s of waiting for a CPU", units_duration(of->cpu_queue).text);
	}
	screen_paragraph(out, which == BEFORE ? "Before" : "After", STYLE_PLAIN, "%s", line.data);
	buffer_free(&line);
	if (of->p->summary.evicted) {
		screen_paragraph(out, "Warning", STYLE_WARNING, "%s", profile_string(of->p, of->p->summary.evicted));
	}
}

static screen_style style_of(difference of)
{
	return !of.real ? STYLE_DIM : of.after > of.expected ? STYLE_BAD : STYLE_GOOD;
}

static void print_whole(screen *out, const comparison *c)
{
	buffer line = {0};
	buffer_printf(&line, "%s (%s%s)", relative_change(c->whole).text,
		signed_amount(c, c->whole.after - c->whole.before).text, c->per_request ? " per request" : "");
	if (!c->whole.real) {
		buffer_add_text(&line, ", which noise could explain");
	} else if (fabs(c->whole.after / c->whole.before - 1 - c->change) >= 0.005) {
		buffer_printf(&line, "; %+.1f%% with the machine's speed taken out", 100 * c->change);
	}
	screen_paragraph(out, "Change", c->whole.real ? style_of(c->whole) : STYLE_PLAIN, "%s", line.data);
	buffer_free(&line);
	if (fabs(c->machine.factor - 1) >= MACHINE_NOTABLE) {
		screen_paragraph(out, "Machine", STYLE_PLAIN,
			"Code that kept its share took %.0f%% %s CPU time. That is put down to the machine; --noise limits how "
			"much can be.",
			100 * fabs(c->machine.factor - 1), c->machine.factor > 1 ? "more" : "less");
	}
	if (c->whole.real && c->change > 0) {
		char *blame = diff_blame(c);
		screen_paragraph(out, "Cause", STYLE_PLAIN, "%s", blame);
		free(blame);
	}
	if (caveats_samples_tell(c->sides->type) &&
		(c->sides[BEFORE].samples < CAVEATS_SAMPLES_ENOUGH || c->sides[AFTER].samples < CAVEATS_SAMPLES_ENOUGH)) {
		screen_paragraph(out, "Warning", STYLE_WARNING, "There are too few samples to tell small changes from chance.");
	}
}

static int by_size(difference a, difference b)
{
	return a.real != b.real ? COMPARE(b.real, a.real) : COMPARE(fabs(b.after - b.before), fabs(a.after - a.before));
}

static int by_self(const void *left, const void *right)
{
	const function_change *a = left, *b = right;
	int order = by_size(a->self, b->self);
	return order ? order : COMPARE(a->function, b->function);
}

/* By size, the wrappers of a framework would come first. */
static int by_total(const void *left, const void *right)
{
	const function_change *a = left, *b = right;
	double of_a = fabs(a->total.after - a->total.before) / sqrt(a->total.after + a->total.before);
	double of_b = fabs(b->total.after - b->total.before) / sqrt(b->total.after + b->total.before);
	int order = a->total.real != b->total.real ? COMPARE(b->total.real, a->total.real) : COMPARE(of_b, of_a);
	return order ? order : COMPARE(b->depth, a->depth);
}

static void print_changes(screen *out, const comparison *c, bool self, size_t rows)
{
	table t = {0};
	table_column(&t, "change", COLUMN_NUMBER);
	table_column(&t, "%", COLUMN_NUMBER);
	table_column(&t, "before", COLUMN_OPTIONAL);
	table_column(&t, "after", COLUMN_OPTIONAL);
	table_column(&t, "function", COLUMN_TEXT);
	size_t shown = 0;
	for (size_t i = 0; i < c->functions.count && shown < rows; i++) {
		difference of = self ? c->functions.items[i].self : c->functions.items[i].total;
		if (fabs(of.after - of.before) <= 1e-9 * of.before) {
			continue;
		}
		shown++;
		table_cell(&t, "%s%s", of.real ? "" : "~ ", signed_amount(c, of.after - of.before).text);
		table_style(&t, style_of(of));
		table_text(&t, relative_change(of).text);
		table_text(&t, scale_format(scale_of(c), of.before).text);
		table_text(&t, scale_format(scale_of(c), of.after).text);
		table_text(&t, profile_function_name(c->names, c->functions.items[i].function));
	}
	screen_heading(out, "Changes in %s: %s%s", self ? "self" : "total", scale_title(scale_of(c)).text,
		shown ? " (~ marks what noise could explain)" : ", none");
	table_print(&t, out);
}

void diff_print(screen *out, comparison *c, const char *const titles[SIDES], size_t rows)
{
	print_side(out, c, BEFORE, titles[BEFORE]);
	print_side(out, c, AFTER, titles[AFTER]);
	print_whole(out, c);
	ARRAY_SORT(c->functions, by_self);
	print_changes(out, c, true, rows);
	ARRAY_SORT(c->functions, by_total);
	print_changes(out, c, false, rows);
}

char *diff_blame(const comparison *c)
{
	const function_change *culprit = comparison_culprit(c);
	if (!culprit) {
		return memory_strdup("No one function grew.");
	}
	return memory_printf("%s went from %s to %s, with what it calls.",
		profile_function_name(c->names, culprit->function), scale_format(scale_of(c), culprit->total.before).text,
		scale_format(scale_of(c), culprit->total.after).text);
}

bool diff_write_page(const char *path, const comparison *c, const char *const titles[SIDES])
{
	profile_type type = c->sides->type;
	/* On a slower machine the whole graph would be red, so BEFORE is brought to AFTER's speed, and says so. */
	bool scaled = fabs(c->machine.factor - 1) >= MACHINE_NOTABLE;
	double extra = scaled ? c->machine.factor - 1 : 0;
	char *before_title = scaled
		? memory_printf("%s (CPU time × %.2f, for the machine's speed)", titles[BEFORE], c->machine.factor)
		: memory_strdup(titles[BEFORE]);
	ARRAY(html_diff_stack) stacks = {0};
	for (stack_id stack = 1; stack < c->names->stacks.count; stack++) {
		double cpu = (double) model_self(&c->values[BEFORE], TYPE_CPU, stack);
		double before = ((double) model_self(&c->values[BEFORE], type, stack) + extra * cpu) / c->divisors[BEFORE];
		double after = (double) model_self(&c->values[AFTER], type, stack) / c->divisors[AFTER];
		if (before > 0 || after > 0) {
			ARRAY_PUSH(stacks, (html_diff_stack){stack, before, after, comparison_variance(c, before, after)});
		}
	}
	html_diff page = {
		.names = c->names,
		.type = type,
		.before = before_title,
		.after = titles[AFTER],
		.per_request = c->per_request,
		.stacks = stacks.items,
		.count = stacks.count,
		.threshold = DIFF_THRESHOLD,
		.least_share = c->noise / (1 + c->noise),
	};
	bool ok = html_write_diff(path, &page);
	ARRAY_FREE(stacks);
	free(before_title);
	return ok;
}
