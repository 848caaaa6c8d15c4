#include "analysis/side.h"

aggregate_shape side_shape(profile_type type)
{
	return (aggregate_shape){KEEP_OVERVIEW, .spread = type_sampled_measure(type)};
}

side side_of(aggregate *data, profile_type type)
{
	const profile *p = data->p;
	measure counted = data->shape.spread;
	side of = {data, data->p, type, counted, measure_sum(counted, p->summary.sums), profile_samples(p, counted),
		.served = data->requests.served, .scripts = data->requests.scripts};
	of.cpu_samples = profile_samples(p, (measure){counted.kinds & SONDE_KIND(CPU), 0});
	of.cpu_queue = profile_total(p, type) - of.total;
	of.grain = type_is_time(type) ? (double) of.total / (double) MAX(of.samples, 1)
								  : (double) data->variances[type] / (double) MAX(of.total, 1);
	ARRAY_EACH (each, data->requests.endpoints) {
		__int128 deviations = each->squares - (__int128) each->sampled * each->sampled / MAX(each->served, 1);
		of.request_variance += (double) deviations / (double) MAX(of.served, 1);
	}
	return of;
}
