#include "output/terminal/amounts.h"

#include <math.h>
#include <stdio.h>

#include "store/site.h"

units_text scale_format(scale by, double value)
{
	value /= by.divisor ? (double) by.divisor : 1;
	units_text result;
	if (by.divisor && type_is_time(by.type)) {
		double milliseconds = value / NS_PER_MS, size = fabs(milliseconds);
		snprintf(result.text, sizeof(result.text), "%.*f ms", size >= 100 ? 0 : size >= 1 ? 1 : 2, milliseconds);
	} else if (by.divisor && types[by.type].unit == UNIT_COUNT && fabs(value) < 100) {
		snprintf(result.text, sizeof(result.text), "%.3g", value);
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

void amounts_name(table *t, const profile *p, string_id name)
{
	table_text(t, name ? profile_string(p, name) : "(none)");
}
