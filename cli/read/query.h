/* The options and operands that all reading verbs share, and the read that they ask for.
 *
 *	static const struct option words[] = {QUERY_OPTIONS, {"json", no_argument, NULL, 'j'}, {0}};
 *	query what = {0};
 *	for (int option; (option = options_next(argc, argv, "t:", words)) != -1;) {
 *		if (!query_option(&what, option, optarg)) { ... }
 *	}
 *	query_finish(&what, argc - optind, argv + optind);
 *	aggregate *all = query_read(&what, &shape);
 */
#ifndef SONDE_READ_QUERY_H
#define SONDE_READ_QUERY_H

#include "read/reader.h"
#include "util/options.h"

typedef struct {
	char *const *inputs;
	size_t input_count;
	filter filter;
	profile_type type;
	bool type_given;
	bool shows_notices; /* the verb prints the summary's notices with its results, if there are any */
	bool quick; /* somebody waits: history's sums will do, in place of much raw data */
	const char *since_text, *until_text; /* query_finish resolves them together */
	catalog files; /* from the first read on, so that a second one sees the same data */
} query;

/* A verb's own long options may use any value below these. */
enum {
	QUERY_SINCE = 1000,
	QUERY_UNTIL,
	QUERY_LABEL,
	QUERY_SLOWER_THAN,
	QUERY_FASTER_THAN,
	QUERY_STATUS,
	QUERY_REQUEST,
	QUERY_FOCUS,
	QUERY_IGNORE,
	QUERY_HIDE,
	QUERY_THREADS,
};

/* clang-format off */
#define QUERY_FILTER_OPTIONS \
	{"since", required_argument, NULL, QUERY_SINCE}, \
	{"until", required_argument, NULL, QUERY_UNTIL}, \
	{"label", required_argument, NULL, QUERY_LABEL}, \
	{"slower-than", required_argument, NULL, QUERY_SLOWER_THAN}, \
	{"faster-than", required_argument, NULL, QUERY_FASTER_THAN}, \
	{"status", required_argument, NULL, QUERY_STATUS}, \
	{"request", required_argument, NULL, QUERY_REQUEST}, \
	{"focus", required_argument, NULL, QUERY_FOCUS}, \
	{"ignore", required_argument, NULL, QUERY_IGNORE}, \
	{"hide", required_argument, NULL, QUERY_HIDE}
#define QUERY_OPTIONS \
	{"type", required_argument, NULL, 't'}, {"threads", required_argument, NULL, QUERY_THREADS}, QUERY_FILTER_OPTIONS
/* clang-format on */

#define QUERY_HELP \
	"  -t, --type TYPE         What to measure: wall, or another of the types below\n" \
	"  --threads N             How many may read at once (one for each CPU)\n" \
	"\nTypes:\n " TYPE_NAMES "\n\n" QUERY_FILTER_HELP

#define QUERY_FILTER_HELP \
	"Filters:\n" \
	"  --since TIME            From then on: 15m (ago), 14:30, 2026-03-01T14:30:00Z\n" \
	"  --until TIME            Up to then\n" \
	"  --label KEY=VALUE       With this label, such as endpoint=/cart, version=1.2,\n" \
	"                          operation.kind=sql or io.kind=socket\n" \
	"  --slower-than DURATION  In requests that took longer, such as 500ms\n" \
	"  --faster-than DURATION  In requests that finished sooner\n" \
	"  --status CODE           In requests with this HTTP status, such as 404 or 5xx\n" \
	"  --request ID            In one request: the id that tables print, or a trace's\n" \
	"  --focus REGEX           Keep samples that have a matching frame\n" \
	"  --ignore REGEX          Drop samples that have a matching frame\n" \
	"  --hide REGEX            Charge matching frames to their caller\n"

/* Takes the option if it is one of QUERY_OPTIONS. These two end the command on wrong usage, such as no input. */
bool query_option(query *what, int option, const char *value);
void query_finish(query *what, int count, char *const *inputs);

/* Reads all inputs, with progress on a terminal. The first read warns of damaged files, of evicted data, and of a
 * filter that matches nothing (which is no failure: see the summary). Returns NULL, having said why, if an input is
 * missing or nothing can be read. The input "-" is standard input. */
aggregate *query_read(query *what, const aggregate_shape *shape);
/* "sonde VERB…", with the query's filters and inputs, for a shell. The caller frees it. */
char *query_command(const query *what, const char *words);
void query_free(query *what);

#endif
