#include <inttypes.h>

#include "output/terminal/amounts.h"
#include "output/terminal/print.h"
#include "store/request_id.h"
#include "store/site.h"

static bool has_queries(const analysis *a)
{
	return a->operations.kinds[SONDE_OPERATION_SQL].count;
}

static void add_queries(table *t, const analysis *a, const endpoint *of)
{
	scale by = {TYPE_OPERATIONS, .divisor = (int64_t) map_get(&a->operations.seen.by_endpoint, of->name)};
	double queries = (double) operation_costs_of_endpoint(&a->operations, of->name, SONDE_OPERATION_SQL).count;
	table_text(t, !has_queries(a) ? "" : by.divisor ? scale_format(by, queries).text : "-");
}

static void add_endpoint(table *t, const analysis *a, const endpoint *each, int64_t duration)
{
	static const size_t percents[] = {50, 95, 99};
	table_text(t, units_count(each->count).text);
	table_share(t, (double) each->duration, (double) duration);
	for (size_t i = 0; i < COUNT_OF(percents); i++) {
		table_text(t, each->durations.count ? units_duration(endpoint_percentile(each, percents[i])).text : "-");
	}
	add_queries(t, a, each);
	table_text(t, units_duration(each->cpu / each->count).text);
	table_text(t, units_bytes(each->peak_memory).text);
	table_text(t, each->failures ? units_count(each->failures).text : "");
	table_style(t, STYLE_BAD);
	amounts_name(t, a->p, each->name);
}

void print_endpoints(screen *out, const analysis *a, size_t rows)
{
	const requests *seen = a->requests;
	if (!seen->served && seen->scripts < 2) {
		return;
	}
	int64_t duration = 0;
	for (size_t i = 0; i < seen->endpoints.count; i++) {
		sum_add(&duration, seen->endpoints.items[i].duration);
	}
	table t = {0};
	table_column(&t, "count", COLUMN_NUMBER);
	table_column(&t, "time", COLUMN_OPTIONAL);
	table_column(&t, "p50", COLUMN_NUMBER);
	table_column(&t, "p95", has_queries(a) ? COLUMN_OPTIONAL : COLUMN_NUMBER);
	table_column(&t, "p99", COLUMN_NUMBER);
	table_column(&t, "queries", COLUMN_NUMBER);
	table_column(&t, "mean CPU", COLUMN_NUMBER);
	table_column(&t, "max memory", COLUMN_NUMBER);
	table_column(&t, "5xx", COLUMN_NUMBER);
	table_column(&t, "endpoint", COLUMN_TEXT);
	for (size_t i = 0; i < MIN(rows, seen->endpoints.count); i++) {
		add_endpoint(&t, a, &seen->endpoints.items[i], duration);
	}
	if (rows < seen->endpoints.count) {
		screen_heading(out, "Endpoints: the %zu of %zu that took the most time", rows, seen->endpoints.count);
	} else {
		screen_heading(out, "Endpoints");
	}
	table_print(&t, out);
}

static void add_slow_request(table *t, const profile *p, const slow_request *slow)
{
	const profile_request *request = slow->request;
	table_cell(t, "%s%s", request->finished ? "" : "over ", units_duration(request->duration).text);
	table_text(t, units_duration(request->cpu).text);
	amounts_name(t, p, request->endpoint);
	if (slow->hottest && slow->duration_read > 0) {
		double share = (double) slow->hottest_time / (double) slow->duration_read;
		table_cell(t, "%3.0f%% %s", share < 1 ? 100 * share : 100, site_short_name(p, slow->hottest));
	} else {
		table_text(t, "");
	}
	table_text(t, request_name(request).text);
	table_text(t, units_time(request->start).text);
	table_cell(t, "%" PRIu64, request->segment->pid);
	table_cell(t, "%.0u", request->status);
}

void print_slowest(screen *out, const analysis *a)
{
	table t = {0};
	table_column(&t, "took", COLUMN_NUMBER);
	table_column(&t, "CPU", COLUMN_NUMBER);
	table_column(&t, "endpoint", COLUMN_TEXT);
	table_column(&t, "hottest function", COLUMN_TEXT);
	table_column(&t, "--request", COLUMN_NUMBER);
	table_column(&t, "started", COLUMN_OPTIONAL);
	table_column(&t, "pid", COLUMN_OPTIONAL);
	table_column(&t, "status", COLUMN_OPTIONAL);
	for (size_t i = 0; i < a->slowest.count; i++) {
		add_slow_request(&t, a->p, &a->slowest.items[i]);
	}
	if (a->slowest.count) {
		screen_heading(out, "Slowest requests");
	}
	table_print(&t, out);
}

void print_exceptions(screen *out, const analysis *a, size_t rows)
{
	table t = {0};
	table_column(&t, "thrown", COLUMN_NUMBER);
	table_column(&t, "class", COLUMN_TEXT);
	table_column(&t, "where", COLUMN_TEXT);
	for (size_t i = 0; i < MIN(rows, a->exceptions.rows.count); i++) {
		const ranking_row *row = &a->exceptions.rows.items[i];
		table_text(&t, units_count(row->self).text);
		amounts_name(&t, a->p, KEY_HIGH(row->key));
		amounts_site(&t, a->p, KEY_LOW(row->key));
	}
	if (a->exceptions.rows.count) {
		screen_heading(out, "Exceptions, caught or not");
	}
	table_print(&t, out);
}

void print_fatal_errors(screen *out, const analysis *a, size_t rows)
{
	table t = {0};
	table_column(&t, "count", COLUMN_NUMBER);
	table_column(&t, "cause", COLUMN_TEXT);
	table_column(&t, "endpoint", COLUMN_TEXT);
	table_column(&t, "where", COLUMN_TEXT);
	table_column(&t, "asked for", COLUMN_OPTIONAL);
	table_column(&t, "last", COLUMN_OPTIONAL);
	for (size_t i = 0; i < MIN(rows, a->fatal_errors.count); i++) {
		const fatal_error *error = &a->fatal_errors.items[i];
		table_text(&t, units_count(error->count).text);
		amounts_name(&t, a->p, error->text);
		table_style(&t, STYLE_BAD);
		table_text(&t, profile_string(a->p, error->endpoint));
		amounts_site(&t, a->p, error->site);
		table_text(&t, error->asked ? units_bytes(error->asked).text : "");
		table_text(&t, units_time(error->last_time).text);
	}
	if (a->fatal_errors.count) {
		screen_heading(out, "Fatal errors");
	}
	table_print(&t, out);
}
