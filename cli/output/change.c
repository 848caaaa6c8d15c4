#include "output/change.h"

#include <math.h>
#include <stdio.h>

units_text change_amount(const comparison *c, difference of)
{
	units_text result;
	snprintf(result.text, sizeof(result.text), "%c%.30s", of.after < of.before ? '-' : '+',
		scale_format(change_scale(c), fabs(of.after - of.before)).text);
	return result;
}

units_text change_share(difference of)
{
	units_text result = {"new"};
	if (of.before > 0 && of.after > 0) {
		snprintf(result.text, sizeof(result.text), "%+.1f%%", 100 * (of.after / of.before - 1));
	} else if (of.after <= 0) {
		snprintf(result.text, sizeof(result.text), "%s", of.before > 0 ? "gone" : "none");
	}
	return result;
}

screen_style change_style(difference of)
{
	return !of.real ? STYLE_DIM : of.after > of.expected ? STYLE_BAD : STYLE_GOOD;
}

char *change_blame(const comparison *c)
{
	if (!c->culprit.function) {
		return memory_strdup("No one function grew.");
	}
	return memory_printf("%s went from %s to %s, with what it calls.",
		profile_function_name(c->names, c->culprit.function),
		scale_format(change_scale(c), c->culprit.total.before).text,
		scale_format(change_scale(c), c->culprit.total.after).text);
}
