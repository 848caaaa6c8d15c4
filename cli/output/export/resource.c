#include "output/export/resource.h"

#define DEFAULT_HZ 100

export_column export_column_of(profile_type type)
{
	return (export_column){types[type].pprof_name, type_unit_name(type), types[type].measure};
}

export_column export_column_of_live_blocks(void)
{
	return (export_column){"inuse_objects", "count", {SONDE_KIND(HEAP), 1}};
}

/* Scripts choose a column by its number, so the live blocks stay where they were released. */
size_t export_columns(export_column columns[EXPORT_COLUMNS_MAX], unsigned omitted)
{
	size_t count = 0;
	for (profile_type type = 0; type < TYPE_COUNT; type++) {
		if (!(types[type].measure.kinds & omitted)) {
			columns[count++] = export_column_of(type);
		}
		if (type == TYPE_EXCEPTIONS) {
			columns[count++] = export_column_of_live_blocks();
		}
	}
	return count;
}

void resource_add_segment(resource *to, profile *p, const profile_segment *segment)
{
	to->meta = to->has_meta ? profile_common_labels(p, to->meta, segment->meta) : segment->meta;
	to->has_meta = true;
	/* A recording without the list may be older than the probe. */
	to->probed_calls =
		to->probed_calls || (*profile_meta(p, segment, "probes") && profile_has_probe(p, segment, "operations"));
}

unsigned resource_unmeasured(const resource *of)
{
	unsigned found = 0;
	ARRAY_EACH (each, of->cells) {
		found |= 1U << each->key.kind;
	}
	return (of->probed_calls || (found & CALL_KINDS) ? 0 : CALL_KINDS) | (SONDE_KIND(RETAINED) & ~found);
}

int64_t resource_period(const resource *of, const profile *p)
{
	long hz = strtol(profile_string(p, profile_label_value(p, of->meta, "hz")), NULL, 10);
	return NS_PER_SECOND / (hz > 0 && hz <= SONDE_HZ_MAX ? hz : DEFAULT_HZ);
}
