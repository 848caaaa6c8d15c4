#include "output/change.h"

#include <math.h>
#include <stdio.h>

#include "store/site.h"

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
	static const screen_style styles[] = {
		[DIFFERENCE_NOISE] = STYLE_DIM, [DIFFERENCE_MORE] = STYLE_BAD, [DIFFERENCE_LESS] = STYLE_GOOD};
	return styles[difference_judge(of)];
}

static void add_both(buffer *to, scale by, difference of)
{
	buffer_printf(to, "%s → %s", scale_format(by, of.before).text, scale_format(by, of.after).text);
}

char *change_operation(const verdict *v)
{
	const operation_change *of = v->operation;
	if (!of) {
		return NULL;
	}
	int latest = operation_pair_latest(of->operation);
	const profile *p = v->c->sides[latest].p;
	buffer text = {0};
	add_both(&text, (scale){of->calls.real ? TYPE_OPERATIONS : TYPE_WALL, .divisor = v->c->strata.per_request},
		of->calls.real ? of->calls : of->time);
	buffer_printf(&text, " %s %s, asked for at %s",
		!of->calls.real            ? "in"
			: of->calls.after == 1 ? "call of"
								   : "calls of",
		profile_string(p, of->operation->costs[latest]->name), site_describe(p, v->asker).text);
	return text.data;
}

static char *blame_path(const comparison *c)
{
	ARRAY_EACH (each, c->paths) {
		if (each->bytes.after > each->bytes.before) {
			return memory_printf("%s went from %s to %s.", each->path,
				scale_format(change_scale(c), each->bytes.before).text,
				scale_format(change_scale(c), each->bytes.after).text);
		}
	}
	return memory_strdup("No one path grew.");
}

char *change_blame(const verdict *v)
{
	const comparison *c = v->c;
	if (c->sides->type == TYPE_RETAINED) {
		return blame_path(c);
	}
	buffer text = {0};
	if (v->culprit.function) {
		buffer_printf(&text, "%s went from %s to %s, with what it calls.",
			profile_function_name(c->names, v->culprit.function),
			scale_format(change_scale(c), v->culprit.total.before).text,
			scale_format(change_scale(c), v->culprit.total.after).text);
	}
	char *operation = change_operation(v);
	if (operation) {
		buffer_printf(&text, "%s%s.", text.length ? " " : "", operation);
	}
	free(operation);
	return text.length ? text.data : memory_strdup("No one function grew.");
}

/* Names the kinds whose calls changed. */
static void add_kinds(buffer *to, const endpoint_change *of)
{
	static const char *const nouns[SONDE_OPERATION_KINDS][2] = {
		[SONDE_OPERATION_SQL] = {"queries", "query"},
		[SONDE_OPERATION_HTTP] = {"HTTP calls", "HTTP call"},
		[SONDE_OPERATION_CACHE] = {"cache commands", "cache command"},
		[SONDE_OPERATION_FILE] = {"file operations", "file operation"},
		[SONDE_OPERATION_LOCK] = {"locks", "lock"},
		[SONDE_OPERATION_PROCESS] = {"processes", "process"},
		[SONDE_OPERATION_NETWORK] = {"network operations", "network operation"},
	};
	const char *comma = "";
	for (sonde_operation_kind kind = 0; kind < SONDE_OPERATION_KINDS; kind++) {
		if (difference_shows(of->kinds[kind])) {
			buffer_add_text(to, comma);
			add_both(to, change_scale(of->verdict.c), of->kinds[kind]);
			buffer_printf(to, " %s", nouns[kind][of->kinds[kind].after == 1]);
			comma = ", ";
		}
	}
}

char *change_endpoint(const endpoint_change *of)
{
	const verdict *v = &of->verdict;
	profile_type type = v->c->sides->type;
	buffer text = {0};
	buffer_printf(&text, "%s: ", change_endpoint_name(v->c, of->endpoint));
	if (type == TYPE_OPERATIONS && difference_shows(v->whole)) {
		add_kinds(&text, of);
	} else {
		add_both(&text, change_scale(v->c), v->whole);
		buffer_printf(&text, " (%s)", change_share(v->whole).text);
	}
	if (v->hidden) {
		buffer_printf(&text, ", which noise could explain; but a part that really grew adds %.1f%%", 100 * v->change);
	}
	return text.data;
}
