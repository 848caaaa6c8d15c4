#include "output/terminal/amounts.h"

#include <math.h>
#include <stdio.h>

#include "analysis/site.h"

units_text scale_format(scale by, double value)
{
	value /= by.divisor ? (double) by.divisor : 1;
	units_text result;
	if (by.divisor && type_unit(by.type) == UNIT_NANOSECONDS) {
		double milliseconds = value / NS_PER_MS, size = fabs(milliseconds);
		snprintf(result.text, sizeof(result.text), "%.*f ms", size >= 100 ? 0 : size >= 1 ? 1 : 2, milliseconds);
	} else if (by.divisor && type_unit(by.type) == UNIT_COUNT && fabs(value) < 100) {
		snprintf(result.text, sizeof(result.text), "%.3g", value);
	} else {
		result = type_format(by.type, llround(value));
	}
	return result;
}

units_text scale_title(scale by)
{
	static const char *const titles[TYPE_COUNT] = {
		[TYPE_WALL] = "wall time",
		[TYPE_CPU] = "CPU time",
		[TYPE_WAIT] = "waiting time",
		[TYPE_ALLOC] = "allocated memory",
		[TYPE_ALLOC_COUNT] = "allocations",
		[TYPE_HEAP] = "live heap",
		[TYPE_HEAP_PEAK] = "heap at its peak",
		[TYPE_EXCEPTIONS] = "exceptions",
	};
	units_text result;
	snprintf(result.text, sizeof(result.text), "%s%s", titles[by.type], by.divisor ? " per request" : "");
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

void amounts_name(table *t, const profile *p, string_id name)
{
	table_text(t, name ? profile_string(p, name) : "(none)");
}
