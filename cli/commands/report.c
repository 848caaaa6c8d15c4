#include "commands/report.h"

#include <string.h>

#include "analysis/findings.h"
#include "commands/command.h"
#include "commands/protect.h"
#include "output/contrast_json.h"
#include "output/findings_json.h"
#include "output/overview.h"
#include "output/page/report.h"
#include "output/report_json.h"
#include "output/terminal/print.h"
#include "output/terminal/print_contrast.h"
#include "store/pattern.h"
#include "util/message.h"

#define ROWS_DEFAULT 10
#define ROWS_OF_ONE_TABLE 30
/* Operations that take this much of the wall time come before the call tree. */
#define LEADING_SHARE 0.1

typedef struct {
	query what;
	view how;
	const char *function, *html;
	page_options page;
	bool json, details, served;
} report_options;

static void check_options(const report_options *options)
{
	if (options->html && (options->json || options->function || options->how.grouping)) {
		message_usage("--html does not go with --json, --by or --function");
	}
	if (!options->html && (options->page.source || options->page.path_maps.count)) {
		message_usage("--source and --map need --html FILE");
	}
	if (options->how.grouping == GROUP_OPERATION && !operation_costs_have(options->what.type)) {
		message_usage("--by operation goes with -t wall, cpu, wait or operations; try --by line");
	}
	view_grouping by = options->how.grouping;
	if (options->what.type == TYPE_RETAINED && (by == GROUP_LINE || by == GROUP_FILE || by == GROUP_OWNER)) {
		message_usage("a path has no %s; -t heap --by %s says where live memory was allocated", options->how.label,
			options->how.label);
	}
	if (options->function) {
		pattern_free(pattern_new("--function", options->function));
	}
}

static void parse_options(report_options *options, int argc, char **argv)
{
	static const struct option words[] = {
		QUERY_OPTIONS,
		{"json", no_argument, NULL, 'j'},
		{"details", no_argument, NULL, 'd'},
		{"html", required_argument, NULL, 'H'},
		{"source", no_argument, NULL, 's'},
		{"map", required_argument, NULL, 'm'},
		{"by", required_argument, NULL, 'b'},
		{"function", required_argument, NULL, 'f'},
		{"rows", required_argument, NULL, 'n'},
		{0},
	};
	for (int option; (option = options_next(argc, argv, "t:n:", words)) != -1;) {
		switch (option) {
			case 'j':
				options->json = true;
				break;
			case 'd':
				options->details = true;
				break;
			case 'H':
				options->html = optarg;
				break;
			case 's':
				options->page.source = true;
				break;
			case 'm':
				page_add_path_map(&options->page, "--map", optarg);
				break;
			case 'b':
				if (!view_parse_grouping(&options->how, optarg)) {
					message_usage("--by takes " VIEW_GROUPINGS ", not '%s'", optarg);
				}
				break;
			case 'f':
				options->function = optarg;
				break;
			case 'n':
				options->how.rows = options_rows(optarg);
				break;
			default:
				query_option(&options->what, option, optarg);
		}
	}
	query_finish(&options->what, argc - optind, argv + optind);
	check_options(options);
	options->what.shows_notices = !options->html;
	protect_recordings(&options->what, options->html);
	if (!options->how.rows) {
		options->how.rows = options->how.grouping || options->function ? ROWS_OF_ONE_TABLE : ROWS_DEFAULT;
	}
}

static size_t minor_rows(const view *how)
{
	return (how->rows + 1) / 2;
}

/* Without -t, the report also touches on memory and exceptions. */
static void print_everything(screen *out, const analysis *a, const report_options *options)
{
	const view *how = &options->how;
	bool general = !options->what.type_given, timed = type_is_time(a->type);
	bool lists_operations = operation_costs_bear_on(a->type);
	bool operations_lead =
		!timed || (double) a->operations.whole.time >= LEADING_SHARE * (double) profile_total(a->p, TYPE_WALL);
	if (a->total && a->type == TYPE_WALL) {
		print_owners(out, a, minor_rows(how), false);
	}
	if (lists_operations && operations_lead) {
		print_operations(out, a, how->rows);
	}
	if (a->total && type_is_counted(a->type)) {
		const char *key = a->type == TYPE_OPERATIONS ? LABEL_OPERATION_KIND : LABEL_IO_KIND;
		print_groups(out, a, &(view){how->rows, GROUP_LABEL, .label = key});
	}
	if (a->total) {
		print_tree(out, a, how);
		print_categories(out, a);
	}
	if (lists_operations && !operations_lead) {
		print_operations(out, a, minor_rows(how));
	}
	if (a->total) {
		print_functions(out, a, how);
	}
	if (timed || a->type == TYPE_OPERATIONS) {
		print_endpoints(out, a, how->rows);
	}
	if (timed) {
		print_slowest(out, a);
	}
	if (general || a->type == TYPE_EXCEPTIONS) {
		print_exceptions(out, a, general ? minor_rows(how) : how->rows);
	}
	if (general || a->type == TYPE_ALLOC) {
		print_allocations(out, a, general ? minor_rows(how) : how->rows);
	}
	print_fatal_errors(out, a, how->rows);
	if (general || type_is_level(a->type)) {
		print_death(out, a, minor_rows(how));
		print_growth(out, a, general ? minor_rows(how) : how->rows);
		print_retainers(out, a, general ? minor_rows(how) : how->rows);
	}
}

static void print_paths(screen *out, const analysis *a, const view *how)
{
	print_retainers(out, a, how->rows);
	if (a->total) {
		print_tree(out, a, how);
	}
	print_fatal_errors(out, a, how->rows);
}

static void print_absence(screen *out, const analysis *a, profile_type type)
{
	if (type == TYPE_RETAINED && analysis_had_probe(a, types[type].probe)) {
		print_no_paths(out, a);
	} else if (!analysis_measured(a, type)) {
		screen_heading(out, "Not measured: %s. The probe '%s' was off, or the extension was older than it.",
			types[type].title, types[type].probe);
	} else if (type_is_counted(type)) {
		screen_heading(out, "There were no %s.", types[type].title);
	} else {
		screen_heading(out, "There are no samples of the type %s.", types[type].name);
	}
}

static void print_causes(screen *out, const analysis *a, const report_options *options)
{
	story told = story_new(a, &options->what.files, &options->what.filter);
	print_story(out, &told, a->requests->served);
	findings found = findings_new(a, &options->what.files, &options->what.filter);
	if (found.all.count || !told.explanation.all.count) {
		print_findings(out, a->p, &found, &options->what, options->how.rows);
	}
	story_free(&told);
	if (found.all.count) {
		buffer_add_byte(&out->text, '\n');
	}
	findings_free(&found);
}

static void print_report(const analysis *a, const report_options *options)
{
	screen out = screen_open();
	bool whole = !options->how.function && !options->how.grouping;
	if (whole && a->type == TYPE_WALL) {
		print_causes(&out, a, options);
	}
	overview_print(a->type == TYPE_RETAINED ? overview_of_retentions(a) : overview_of_report(a, a->type), &out);
	bool by_operation = options->how.grouping == GROUP_OPERATION;
	bool by_calls = by_operation && (a->type == TYPE_WALL || a->type == TYPE_OPERATIONS);
	bool lacks_calls = by_calls ? !a->operations.all.count : by_operation && !a->operations.seen.some;
	bool has_values = !lacks_calls && (by_calls || a->total);
	if (!has_values) {
		print_absence(&out, a, lacks_calls ? TYPE_OPERATIONS : a->type);
	}
	if (options->how.function) {
		print_neighbours(&out, a, &options->how);
	}
	if (has_values && by_calls) {
		print_operations_in_full(&out, a, options->how.rows);
	} else if (has_values && options->how.grouping == GROUP_OWNER && a->type == TYPE_WALL) {
		print_owners(&out, a, options->how.rows, true);
	} else if (has_values && options->how.grouping) {
		print_groups(&out, a, &options->how);
	}
	if (whole && a->type == TYPE_RETAINED) {
		print_paths(&out, a, &options->how);
	} else if (whole) {
		print_everything(&out, a, options);
	}
	screen_flush(&out);
}

static bool choose_function(const analysis *a, report_options *options)
{
	size_t matches;
	options->how.function = view_find_function(a, options->function, &matches);
	bool paths = a->type == TYPE_RETAINED;
	if (!matches && paths) {
		message_error("no step of a path, and no class, matches '%s'", options->function);
	} else if (!matches) {
		message_error("no function with samples of the type %s matches '%s'", types[a->type].name, options->function);
	} else if (matches > 1) {
		message_note("%zu %s match '%s'; this is the %s", matches, paths ? "steps or classes" : "functions",
			options->function, paths ? "largest" : "costliest");
	}
	return matches;
}

/* The lists keep the recorded names, but the findings are those that people get. Endpoints can be folded afterwards,
 * whereas a template's lines take another read. */
static json_t *peoples_findings(analysis *a, const query *what)
{
	analysis_fold(a);
	findings found = findings_new(a, &what->files, &what->filter);
	if (found.all.count && a->p->hides_templates) {
		aggregate_shape shape = {.keeps = a->data->shape.keeps | KEEP_NAMES};
		findings_free(&found);
		analysis_free(a);
		*a = analysis_new(reader_aggregate(&shape, &what->files, &what->filter, READER_PROGRESS), what->type);
		found = findings_new(a, &what->files, &what->filter);
	}
	json_t *object = findings_json(a->p, &found, what);
	findings_free(&found);
	return object;
}

void report_write_json(analysis *a, const query *what, const view *how)
{
	json_t *root = report_json(a, how);
	if (what->filter.request_text) {
		story told = story_new(a, &what->files, &what->filter);
		json_object_set_new(root, "story", story_json(&told));
		story_free(&told);
	}
	write_json(joined_json(root, peoples_findings(a, what)), stdout, JSON_INDENT(2));
	putchar('\n');
}

static bool show(analysis *a, report_options *options)
{
	if (options->html) {
		aggregate_shape shape = page_report_shape(a->data);
		aggregate *detail = query_read(&options->what, &shape);
		bool written = page_write_report(options->html, a, detail, &options->what, &options->page);
		aggregate_free(detail);
		return written;
	}
	if (options->function && !choose_function(a, options)) {
		return false;
	}
	if (options->json) {
		report_write_json(a, &options->what, &options->how);
	} else if (a->p->summary.span.last) {
		print_report(a, options);
	} else if (!filter_is_set(&options->what.filter)) {
		message_note("nothing has been recorded there yet");
	}
	return true;
}

static int run(report_options options, int argc, char **argv)
{
	parse_options(&options, argc, argv);
	aggregate_shape shape = {KEEP_OVERVIEW | KEEP_DETAILS | (options.json && !options.details ? 0 : KEEP_NAMES),
		.timelines.slowest = options.json ? options.how.rows : minor_rows(&options.how)};
	shape.timelines.slowest = options.html ? 0 : shape.timelines.slowest; /* the page's come from its second read */
	aggregate *data = (options.served ? served_read : query_read)(&options.what, &shape);
	bool ok = data;
	if (data) {
		analysis a = analysis_new(data, options.what.type);
		ok = show(&a, &options);
		analysis_free(&a);
	}
	query_free(&options.what);
	return ok ? STATUS_OK : STATUS_FAILURE;
}

static int report_main(int argc, char **argv)
{
	return run((report_options){0}, argc, argv);
}

int report_answer(served_form form, int argc, char **argv)
{
	report_options options = {.served = true, .json = form == SERVED_JSON, .html = form == SERVED_JSON ? NULL : "-"};
	options.what.quick = form == SERVED_VIEW;
	options.page.wary = true;
	options.page.form = form == SERVED_VIEW ? PAGE_LIVE : PAGE_OFFLINE;
	return run(options, argc, argv);
}

const command command_report = {
	.name = "report",
	.summary = "Explain where time and memory went, in the terminal or as an HTML page",
	.help = "Usage: sonde report [OPTION...] INPUT...\n"
			"Explains recordings or spool directories: first what to fix, then owners,\n"
			"operations, a call tree, functions, endpoints, the slowest requests, exceptions\n"
			"and heap growth. With --request it tells that request's story.\n"
			"\n"
			"  --function NAME         Its callers, callees and lines; NAME may be a REGEX\n"
			"  --by GROUP              One table, by function, line, file, owner (package,\n"
			"                          plugin, theme or extension), operation (statement,\n"
			"                          host or command), endpoint or label:KEY\n"
			"  -n, --rows N            Rows in a table (10; 30 with --by or --function)\n"
			"  --json                  For scripts\n"
			"  --details               With --json: name templates, hooks and endpoints as\n"
			"                          the terminal does\n"
			"  --html FILE             One interactive page that works offline\n"
			"  --source                Embed the sampled lines of source in that page\n"
			"  --map FROM=TO           Find source recorded under FROM under TO instead\n" QUERY_HELP,
	.run = report_main,
};
