#include "output/export/resource.h"

#define DEFAULT_HZ 100

export_column export_column_at(size_t index)
{
	return index < TYPE_COUNT
		? (export_column){types[index].pprof_name, type_unit_name((profile_type) index), types[index].measure}
		: (export_column){"inuse_objects", "count", {SONDE_KIND(HEAP), 1}};
}

void resource_add_segment(resource *to, profile *p, const profile_segment *segment)
{
	to->meta = to->has_meta ? profile_common_labels(p, to->meta, segment->meta) : segment->meta;
	to->has_meta = true;
}

int64_t resource_period(const resource *of, const profile *p)
{
	long hz = strtol(profile_string(p, profile_label_value(p, of->meta, "hz")), NULL, 10);
	return NS_PER_SECOND / (hz > 0 && hz <= SONDE_HZ_MAX ? hz : DEFAULT_HZ);
}
