#include "output/terminal/amounts.h"

#include <math.h>
#include <stdio.h>

#include "store/site.h"

/* By unit. What is rare must not read as nothing. */
static const struct {
	double value;
	const char *text;
} least_shown[] = {
	[UNIT_NANOSECONDS] = {NS_PER_MS / 200, "<0.01 ms"}, [UNIT_BYTES] = {0.5, "<1 B"}, [UNIT_COUNT] = {0.001, "<0.001"}};

units_text scale_format(scale by, double value)
{
	value /= by.divisor ? (double) by.divisor : 1;
	units_text result;
	if (by.divisor && value > 0 && value < least_shown[types[by.type].unit].value) {
		snprintf(result.text, sizeof(result.text), "%s", least_shown[types[by.type].unit].text);
	} else if (by.divisor && type_is_time(by.type)) {
		double milliseconds = value / NS_PER_MS, size = fabs(milliseconds);
		snprintf(result.text, sizeof(result.text), "%.*f ms", size >= 100 ? 0 : size >= 1 ? 1 : 2, milliseconds);
	} else if (by.divisor && types[by.type].unit == UNIT_COUNT && fabs(value) < 100) {
		snprintf(result.text, sizeof(result.text), "%.*g", value < 0.1 ? 1 : value < 1 ? 2 : 3, value);
	} else {
		result = type_format(by.type, llround(value));
	}
	return result;
}

units_text scale_title(scale by)
{
	units_text result;
	snprintf(result.text, sizeof(result.text), "%s%s", types[by.type].title, by.divisor ? " per request" : "");
	return result;
}

void amounts_columns(table *t, const char *title, int flags)
{
	table_column(t, title, flags);
	table_column(t, "%", flags);
}

void amounts_cells(table *t, scale by, int64_t value)
{
	table_text(t, value ? scale_format(by, (double) value).text : "");
	table_share(t, (double) value, value ? (double) by.whole : 0);
}

void amounts_site(table *t, const profile *p, frame_id frame)
{
	table_text(t, site_describe(p, frame).text);
}

void amounts_operation(table *t, const profile *p, const operation_cost *of)
{
	table_text(t, profile_string(p, of->name));
	if (profile_operation_at(p, of->id)->kind == SONDE_OPERATION_SQL) {
		table_statement(t);
	}
}

void amounts_asker(table *t, const profile *p, const operation_cost *of)
{
	if (of->asker_count > 1) {
		table_cell(t, "%s (+%zu)", site_describe(p, of->asker).text, of->asker_count - 1);
	} else {
		amounts_site(t, p, of->asker);
	}
}

void amounts_name(table *t, const profile *p, string_id name)
{
	table_text(t, profile_shown(p, name));
}
