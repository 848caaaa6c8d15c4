#include "output/diff_overview.h"

#include <math.h>

#include "output/change.h"

#define MACHINE_NOTABLE 0.05

static void add_side(overview *to, const comparison *c, int which, const char *title)
{
	const side *of = &c->sides[which];
	buffer line = {0};
	buffer_printf(&line, "%s: %s ", title, type_format(of->type, of->total).text);
	if (!type_is_counted(of->type)) {
		buffer_printf(&line, "of %s in %s samples", types[of->type].title, units_count(of->samples).text);
	} else {
		buffer_add_text(&line, overview_counted_noun(of->type));
	}
	if (c->per_request && c->divisors[which] == 1) {
		buffer_printf(&line, " %s 1 %s", type_is_counted(of->type) ? "in" : "and", of->served ? "request" : "run");
	} else if (c->per_request) {
		buffer_printf(&line, "; %s for each of %s %s",
			scale_format(change_scale(c), (double) of->total / c->divisors[which]).text,
			units_count(llround(c->divisors[which])).text, of->served ? "requests" : "runs");
	}
	if (of->cpu_queue) {
		buffer_printf(&line, "; not counting %s of waiting for a CPU", units_duration(of->cpu_queue).text);
	}
	overview_add(to, which == BEFORE ? "Before" : "After", STYLE_PLAIN, line.data);
	overview_add(to, "Warning", STYLE_WARNING, memory_strdup(profile_string(of->p, of->p->summary.evicted)));
}

static void add_change(overview *to, const comparison *c)
{
	buffer line = {0};
	buffer_printf(&line, "%s (%s%s)", change_share(c->whole).text, change_amount(c, c->whole).text,
		c->per_request ? " per request" : "");
	if (!c->whole.real) {
		buffer_add_text(&line, ", which noise could explain");
	} else if (fabs(c->whole.after / c->whole.before - 1 - c->change) >= 0.005) {
		buffer_printf(&line, "; %+.1f%% with the machine's speed taken out", 100 * c->change);
	}
	overview_add(to, "Change", c->whole.real ? change_style(c->whole) : STYLE_PLAIN, line.data);
}

overview overview_of_diff(const comparison *c, const char *const titles[SIDES])
{
	overview lines = {0};
	add_side(&lines, c, BEFORE, titles[BEFORE]);
	add_side(&lines, c, AFTER, titles[AFTER]);
	add_change(&lines, c);
	if (fabs(c->machine.factor - 1) >= MACHINE_NOTABLE) {
		overview_add(&lines, "Machine", STYLE_PLAIN,
			memory_printf("Code that kept its share took %.0f%% %s CPU time. That is put down to the machine; --noise "
						  "limits how much can be.",
				100 * fabs(c->machine.factor - 1), c->machine.factor > 1 ? "more" : "less"));
	}
	if (c->whole.real && c->change > 0) {
		overview_add(&lines, "Cause", STYLE_PLAIN, change_blame(c));
	}
	if (comparison_is_rough(c)) {
		overview_add(&lines, "Warning", STYLE_WARNING,
			memory_strdup("There are too few samples to tell small changes from chance."));
	}
	return lines;
}
