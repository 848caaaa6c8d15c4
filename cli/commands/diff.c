#include "commands/diff.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "commands/command.h"
#include "commands/protect.h"
#include "commands/tail.h"
#include "output/change.h"
#include "output/diff_json.h"
#include "output/page/diff.h"
#include "output/terminal/print_diff.h"
#include "util/message.h"

#define ROWS_DEFAULT 10

typedef struct {
	query what;
	filter_list selectors[SIDES];
	const char *html;
	page_form form;
	bool json, each, tail, gated;
	bool served; /* the inputs are one, and both sides are chosen from it */
	double limit; /* a share */
	machine_bounds noise;
	size_t rows;
} diff_options;

/* The query for one side, and what it borrows. */
typedef struct {
	query what;
	buffer title;
	char *range;
} diff_choice;

static const char *const side_options[SIDES] = {"--before", "--after"};

static double parse_percent(const char *name, const char *text)
{
	char *end;
	double value = strtod(text, &end);
	if (end == text || !isfinite(value) || value < 0 || end[strspn(end, " %")]) {
		message_usage("%s takes a percentage, such as 10, 2.5 or 10%%, not '%s'", name, text);
	}
	return value / 100;
}

static void check_tail(const diff_options *options, int inputs)
{
	if (options->selectors[BEFORE].count || options->selectors[AFTER].count || options->each || options->html ||
		options->gated) {
		message_usage("--tail does not go with --before, --after, --each, --html or --fail-above");
	}
	if (options->what.type != TYPE_WALL) {
		message_usage("--tail explains wall time, not %s", types[options->what.type].name);
	}
	if (inputs != 1) {
		message_usage("--tail needs one input");
	}
}

static void parse_options(diff_options *options, int argc, char **argv)
{
	static const struct option words[] = {
		QUERY_OPTIONS,
		{"before", required_argument, NULL, 'b'},
		{"after", required_argument, NULL, 'a'},
		{"each", no_argument, NULL, 'e'},
		{"tail", no_argument, NULL, 'T'},
		{"json", no_argument, NULL, 'j'},
		{"html", required_argument, NULL, 'H'},
		{"fail-above", required_argument, NULL, 'f'},
		{"noise", required_argument, NULL, 'N'},
		{"rows", required_argument, NULL, 'n'},
		{0},
	};
	for (int option; (option = options_next(argc, argv, "t:n:", words)) != -1;) {
		switch (option) {
			case 'b':
				filter_list_add(&options->selectors[BEFORE], side_options[BEFORE], optarg);
				break;
			case 'a':
				filter_list_add(&options->selectors[AFTER], side_options[AFTER], optarg);
				break;
			case 'e':
				options->each = true;
				break;
			case 'T':
				options->tail = true;
				break;
			case 'j':
				options->json = true;
				break;
			case 'H':
				options->html = optarg;
				break;
			case 'f':
				options->gated = true;
				options->limit = parse_percent("--fail-above", optarg);
				break;
			case 'N':
				options->noise.witnessed = options->noise.blind = parse_percent("--noise", optarg);
				break;
			case 'n':
				options->rows = options_rows(optarg);
				break;
			default:
				query_option(&options->what, option, optarg);
		}
	}
	int operands = argc - optind, inputs = options->served ? 1 : operands;
	if (options->tail) {
		check_tail(options, inputs);
		query_finish(&options->what, operands, argv + optind);
		return;
	}
	if (inputs != 2 && (inputs != 1 || !options->selectors[BEFORE].count || !options->selectors[AFTER].count)) {
		message_usage(options->served
				? "a comparison needs both before and after"
				: "diff needs two inputs, BEFORE and AFTER, or one with both --before and --after");
	}
	if (strcmp(argv[optind], "-") == 0 && strcmp(argv[argc - 1], "-") == 0) {
		message_usage("standard input can be only one side of a diff");
	}
	if (options->html && (options->json || options->each)) {
		message_usage("--html does not go with --json or --each");
	}
	if (options->each && type_is_level(options->what.type)) {
		message_usage("--each does not go with -t %s: a heap belongs to a process, not to an endpoint",
			types[options->what.type].name);
	}
	query_finish(&options->what, operands, argv + optind);
	options->what.shows_notices = !options->html && !options->json;
	protect_recordings(&options->what, options->html);
}

static void select_range(diff_choice *choice, int which, const char *text)
{
	if (choice->range) {
		message_usage("%s takes one range of time", side_options[which]);
	}
	choice->range = memory_strdup(text);
	char *dots = strstr(choice->range, "..");
	*dots = '\0';
	filter range = {0}, *only = &choice->what.filter;
	filter_set_times(&range, *choice->range ? choice->range : NULL, dots[2] ? dots + 2 : NULL);
	only->since = range.since > only->since ? range.since : only->since;
	only->until = range.until && (!only->until || range.until < only->until) ? range.until : only->until;
}

static void choose_side(diff_choice *choice, const diff_options *options, int which)
{
	*choice = (diff_choice){.what = options->what};
	if (!options->served) {
		choice->what.inputs += which == AFTER && options->what.input_count == 2;
		choice->what.input_count = 1;
	}
	if (!options->served || options->json) {
		buffer_add_text(&choice->title, choice->what.inputs[0]);
	}
	for (size_t i = 0; i < options->selectors[which].count; i++) {
		const char *text = options->selectors[which].items[i];
		if (strchr(text, '=')) {
			filter_add_label(&choice->what.filter, side_options[which], text);
		} else if (strstr(text, "..")) {
			select_range(choice, which, text);
		} else {
			message_usage("%s takes a label, such as version=1.2, or a range of time, such as 14:00..14:30 or 2h..1h, "
						  "not '%s'",
				side_options[which], text);
		}
		buffer_printf(&choice->title, "%s%s", choice->title.length ? " " : "", text);
	}
}

/* A run may well throw no exception or ask no query, but one without time or memory was not recorded: that must not
 * pass a gate. */
static bool read_side(side *into, diff_choice *choice, bool for_people)
{
	aggregate_shape shape = side_shape(choice->what.type, for_people);
	aggregate *data = query_read(&choice->what, &shape);
	if (!data) {
		return false;
	}
	*into = side_of(data, choice->what.type, choice->what.filter.focus.count || choice->what.filter.ignore.count);
	bool counted = type_is_counted(into->type);
	if (counted && !into->operations.seen.some) {
		message_error("%s did not measure %s: the probe '%s' was off, or the extension was older than it",
			choice->title.data, types[into->type].title, types[into->type].probe);
		return false;
	}
	if (into->type == TYPE_RETAINED && !data->retentions.count) {
		message_error("%s has no snapshot of who keeps the memory; 'sonde heap' asks running workers for one",
			choice->title.data);
		return false;
	}
	bool may_be_zero =
		counted || into->type == TYPE_EXCEPTIONS || into->type == TYPE_WAIT || choice->what.filter.focus.count;
	if (!into->total && !(may_be_zero && into->p->summary.span.last)) {
		message_error("%s has no samples of the type %s to compare", choice->title.data, types[into->type].name);
		return false;
	}
	return true;
}

/* Says how a gate went, unless it failed: that is for the caller, who knows why. */
static int close_gate(gate_result result, const comparison *c, const diff_options *options)
{
	const side *sides = c->sides;
	const char *what = types[sides->type].name;
	if (result == GATE_UNJUDGED) {
		bool uneven = sides[BEFORE].effective_samples != sides[BEFORE].samples ||
			sides[AFTER].effective_samples != sides[AFTER].samples;
		message_warning("Too few samples to judge %s: %s before and %s after%s%s. Record for longer, or raise --hz.",
			what, units_count(sides[BEFORE].effective_samples).text, units_count(sides[AFTER].effective_samples).text,
			uneven ? ", allowing for their weights" : "", options->each ? ", over all endpoints" : "");
	} else if (result == GATE_PASSED) {
		message_note("passed: beyond noise, %s did not grow by more than %g%%%s", what, 100 * options->limit,
			options->each ? " in any endpoint" : "");
	}
	return result == GATE_FAILED ? STATUS_GATE : STATUS_OK;
}

static int gate_all(const verdict *v, const diff_options *options)
{
	gate_result result = verdict_gate(v, options->limit);
	if (result == GATE_FAILED) {
		const char *what = types[v->c->sides->type].name;
		char *blame = change_blame(v);
		if (v->whole.before > 0) {
			message_error("failed: %s grew by %.1f%%%s, which is above %g%%. %s", what, 100 * v->change,
				v->hidden ? " beneath the noise of its total" : "", 100 * options->limit, blame);
		} else {
			message_error("failed: %s grew from nothing. %s", what, blame);
		}
		free(blame);
	}
	return close_gate(result, v->c, options);
}

static int gate_each(const comparison *c, const endpoint_changes *each, const diff_options *options)
{
	size_t failures = endpoint_changes_failures(each, options->limit);
	if (failures) {
		char *worst = change_endpoint(each->all.items);
		message_error("failed: %s grew by more than %g%% in %s endpoint%s%s %s", types[c->sides->type].name,
			100 * options->limit, units_count((int64_t) failures).text, units_plural((int64_t) failures),
			failures > 1 ? ", most in" : ",", worst);
		free(worst);
	}
	return close_gate(endpoint_changes_gate(each, options->limit), c, options);
}

static int compare_all(const comparison *c, const char *const titles[SIDES], const diff_options *options)
{
	verdict v = verdict_of_all(c);
	int status = STATUS_OK;
	if (options->html) {
		bool written = page_write_diff(options->html, &v, titles, &options->what.filter, options->form);
		status = written ? STATUS_OK : STATUS_FAILURE;
	} else if (options->json) {
		diff_json_write(&v, titles, options->gated ? &options->limit : NULL);
	} else {
		screen out = screen_open();
		print_diff(&out, &v, titles, options->rows);
		screen_flush(&out);
	}
	fflush(stdout);
	if (status == STATUS_OK && options->gated) {
		status = gate_all(&v, options);
	}
	verdict_free(&v);
	return status;
}

static bool asks_for_files(const filter *only)
{
	for (size_t i = 0; i < only->labels.count; i++) {
		if (strcmp(only->labels.items[i], LABEL_OPERATION_KIND "=file") == 0) {
			return true;
		}
	}
	return false;
}

static int compare_each(const comparison *c, const char *const titles[SIDES], const diff_options *options)
{
	if (!c->strata.endpoints) {
		message_error("%s and %s have no endpoint in common to compare", titles[BEFORE], titles[AFTER]);
		return STATUS_FAILURE;
	}
	ARRAY_EACH (group, c->strata.unmatched) {
		if (group->overflow) {
			message_warning("%s requests before and %s after cannot be judged: their endpoints were recorded as %s. "
							"Raise sonde.max_label_values.",
				units_count((int64_t) group->sizes[BEFORE]).text, units_count((int64_t) group->sizes[AFTER]).text,
				SONDE_LABEL_OVERFLOW);
		}
	}
	endpoint_changes each = endpoint_changes_new(c, asks_for_files(&options->what.filter));
	if (options->json) {
		diff_json_write_endpoints(c, &each, titles, options->gated ? &options->limit : NULL);
	} else {
		screen out = screen_open();
		print_endpoint_changes(&out, c, &each, titles, options->rows);
		screen_flush(&out);
	}
	fflush(stdout);
	int status = options->gated ? gate_each(c, &each, options) : STATUS_OK;
	endpoint_changes_free(&each);
	return status;
}

static int compare(const side sides[SIDES], const char *const titles[SIDES], const diff_options *options)
{
	comparison c;
	comparison_make(&c, sides, options->noise);
	int status = options->each ? compare_each(&c, titles, options) : compare_all(&c, titles, options);
	comparison_free(&c);
	return status;
}

static int run(diff_options options, int argc, char **argv)
{
	options.noise = DIFF_NOISE;
	options.rows = ROWS_DEFAULT;
	parse_options(&options, argc, argv);
	if (options.tail) {
		int status = tail_main(&options.what, options.rows, options.json);
		query_free(&options.what);
		return status;
	}
	diff_choice choices[SIDES];
	choose_side(&choices[BEFORE], &options, BEFORE);
	choose_side(&choices[AFTER], &options, AFTER);

	side sides[SIDES] = {0};
	const char *const titles[SIDES] = {choices[BEFORE].title.data, choices[AFTER].title.data};
	bool ok = read_side(&sides[BEFORE], &choices[BEFORE], !options.json);
	ok = read_side(&sides[AFTER], &choices[AFTER], !options.json) && ok;
	int status = ok ? compare(sides, titles, &options) : STATUS_FAILURE;
	for (int which = BEFORE; which < SIDES; which++) {
		side_free(&sides[which]);
		query_free(&choices[which].what);
		buffer_free(&choices[which].title);
		free(choices[which].range);
	}
	return status;
}

static int diff_main(int argc, char **argv)
{
	return run((diff_options){0}, argc, argv);
}

int diff_answer(served_form form, int argc, char **argv)
{
	diff_options options = {.served = true, .json = form == SERVED_JSON, .html = form == SERVED_JSON ? NULL : "-"};
	options.what.quick = form == SERVED_VIEW;
	options.form = form == SERVED_VIEW ? PAGE_LIVE : PAGE_OFFLINE;
	return run(options, argc, argv);
}

const command command_diff = {
	.name = "diff",
	.summary = "Show what changed between two recordings, releases or times",
	.help = "Usage: sonde diff [OPTION...] BEFORE AFTER\n"
			"       sonde diff [OPTION...] --before PART --after PART INPUT\n"
			"       sonde diff [OPTION...] --tail INPUT\n"
			"Compares functions and operations, per request where both sides have requests,\n"
			"and marks the changes that noise could explain.\n"
			"\n"
			"  --before PART           A label (version=1.2) or a range of time (14:00..14:30)\n"
			"  --after PART            The same, for the other side\n"
			"  --each                  Judge each endpoint or test that both sides have,\n"
			"                          by itself\n"
			"  --tail                  Explain each endpoint's slowest twentieth by its\n"
			"                          ordinary requests\n"
			"  --fail-above PERCENT    Exit with 3 if the total really grew by more than that\n"
			"  --noise PERCENT         How much the machine may slow a whole run (120; 15 if\n"
			"                          samples are few, or one function is nearly all)\n"
			"  --html FILE             A differential flame graph, instead of the tables\n"
			"  --json                  For scripts\n"
			"  -n, --rows N            Rows in a table (10)\n" QUERY_HELP,
	.run = diff_main,
};
