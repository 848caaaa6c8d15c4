#include <math.h>
#include <stdio.h>
#include <string.h>

#include "commands/command.h"
#include "commands/protect.h"
#include "output/change.h"
#include "output/page/diff.h"
#include "output/terminal/print_diff.h"
#include "util/message.h"

#define ROWS_DEFAULT 10
#define ROWS_MAX 1000000
/* Shared machines have been seen to double the CPU time of the same code. */
#define NOISE_WITNESSED 1.2
#define NOISE_BLIND 0.15

typedef struct {
	query what;
	filter_list selectors[SIDES];
	const char *html;
	bool gated;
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

static void parse_options(diff_options *options, int argc, char **argv)
{
	static const struct option words[] = {
		QUERY_OPTIONS,
		{"before", required_argument, NULL, 'b'},
		{"after", required_argument, NULL, 'a'},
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
				options->rows = (size_t) options_integer("-n", optarg, 1, ROWS_MAX);
				break;
			default:
				query_option(&options->what, option, optarg);
		}
	}
	int inputs = argc - optind;
	if (inputs != 2 && (inputs != 1 || !options->selectors[BEFORE].count || !options->selectors[AFTER].count)) {
		message_usage("diff needs two inputs, BEFORE and AFTER, or one with both --before and --after");
	}
	if (strcmp(argv[optind], "-") == 0 && strcmp(argv[argc - 1], "-") == 0) {
		message_usage("standard input can be only one side of a diff");
	}
	query_finish(&options->what, inputs, argv + optind);
	options->what.shows_evicted = !options->html;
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
	choice->what.inputs += which == AFTER && options->what.input_count == 2;
	choice->what.input_count = 1;
	buffer_add_text(&choice->title, choice->what.inputs[0]);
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
		buffer_printf(&choice->title, " %s", text);
	}
}

/* A run may well throw no exception or ask no query, but one without time or memory was not recorded: that must not
 * pass a gate. */
static bool read_side(side *into, diff_choice *choice)
{
	aggregate_shape shape = side_shape(choice->what.type);
	aggregate *data = query_read(&choice->what, &shape);
	if (!data) {
		return false;
	}
	*into = side_of(data, choice->what.type);
	bool counted = type_is_counted(into->type);
	if (counted && !into->operations.seen.some) {
		message_error("%s did not measure %s: the probe '%s' was off, or the extension was older than it",
			choice->title.data, types[into->type].title, types[into->type].probe);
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

static int gate(const comparison *c, double limit)
{
	const char *what = types[c->sides->type].name;
	if (!c->whole.real || c->change <= limit) {
		message_note("passed: beyond noise, %s did not grow by more than %g%%", what, 100 * limit);
		return STATUS_OK;
	}
	char *blame = change_blame(c);
	if (c->whole.before > 0) {
		message_error("failed: %s grew by %.1f%%, which is above %g%%. %s", what, 100 * c->change, 100 * limit, blame);
	} else {
		message_error("failed: %s grew from nothing. %s", what, blame);
	}
	free(blame);
	return STATUS_GATE;
}

static int compare(const side sides[SIDES], const char *const titles[SIDES], const diff_options *options)
{
	comparison c;
	comparison_make(&c, sides, options->noise);
	int status = STATUS_OK;
	if (options->html) {
		status = page_write_diff(options->html, &c, titles, &options->what.filter) ? STATUS_OK : STATUS_FAILURE;
	} else {
		screen out = screen_open();
		print_diff(&out, &c, titles, options->rows);
		screen_flush(&out);
		fflush(stdout);
	}
	if (status == STATUS_OK && options->gated) {
		status = gate(&c, options->limit);
	}
	comparison_free(&c);
	return status;
}

static int diff_main(int argc, char **argv)
{
	diff_options options = {.noise = {NOISE_WITNESSED, NOISE_BLIND}, .rows = ROWS_DEFAULT};
	parse_options(&options, argc, argv);
	diff_choice choices[SIDES];
	choose_side(&choices[BEFORE], &options, BEFORE);
	choose_side(&choices[AFTER], &options, AFTER);

	side sides[SIDES] = {0};
	const char *const titles[SIDES] = {choices[BEFORE].title.data, choices[AFTER].title.data};
	bool ok = read_side(&sides[BEFORE], &choices[BEFORE]);
	ok = read_side(&sides[AFTER], &choices[AFTER]) && ok;
	int status = ok ? compare(sides, titles, &options) : STATUS_FAILURE;
	for (int which = BEFORE; which < SIDES; which++) {
		side_free(&sides[which]);
		query_free(&choices[which].what);
		buffer_free(&choices[which].title);
		free(choices[which].range);
	}
	return status;
}

const command command_diff = {
	.name = "diff",
	.summary = "Show what changed between two recordings, releases or times",
	.help = "Usage: sonde diff [OPTION...] BEFORE AFTER\n"
			"       sonde diff [OPTION...] --before PART --after PART INPUT\n"
			"Compares functions and operations, per request where both sides have requests,\n"
			"and marks the changes that noise could explain.\n"
			"\n"
			"  --before, --after PART  A label (version=1.2) or a range of time (14:00..14:30)\n"
			"  --fail-above PERCENT    Exit with 3 if the total really grew by more than that\n"
			"  --noise PERCENT         How much the machine may slow a whole run (120; 15 if\n"
			"                          samples are few, or one function is nearly all)\n"
			"  --html FILE             A differential flame graph, instead of the tables\n"
			"  -n, --rows N            Rows in a table (10)\n" QUERY_HELP,
	.run = diff_main,
};
