#include "analysis/side.h"

aggregate_shape side_shape(profile_type type, bool for_people)
{
	return (aggregate_shape){KEEP_OVERVIEW | (for_people ? KEEP_NAMES : 0), .spread = type_sampled_measure(type)};
}

side side_of(aggregate *data, profile_type type, bool sifted)
{
	const profile *p = data->p;
	measure counted = data->shape.spread;
	side of = {data, data->p, type, counted, measure_sum(counted, p->summary.sums), profile_samples(p, counted),
		.served = data->requests.served, .scripts = data->requests.scripts, .sifted = sifted};
	of.effective_samples = profile_effective_samples(p, counted);
	of.cpu_samples = profile_effective_samples(p, (measure){counted.kinds & SONDE_KIND(CPU), 0});
	of.cpu_queue = profile_total(p, type) - of.total;
	time_weights all = profile_weights(p, counted);
	of.grain = type_is_time(type) ? weights_grain(&all) : (double) data->variances[type] / (double) MAX(of.total, 1);
	of.thinning = profile_thinning(p, counted) / (double) MAX(of.total, 1);
	of.grain += of.thinning;
	of.grain = type == TYPE_RETAINED ? 0 : of.grain; /* every block is counted */
	of.operations = operation_costs_new(data);
	if (type_is_counted(type)) {
		of.served = of.operations.seen.served;
		of.scripts = of.operations.seen.scripts;
	}
	return of;
}

void side_free(side *of)
{
	operation_costs_free(&of->operations);
	aggregate_free(of->data);
}
