#include "analysis/side.h"

aggregate_shape side_shape(profile_type type)
{
	return (aggregate_shape){KEEP_OVERVIEW | KEEP_NAMES, .spread = type_sampled_measure(type)};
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
	of.operations = operation_costs_new(data);
	if (type_is_counted(type)) {
		of.served = of.operations.seen.served;
		of.scripts = of.operations.seen.scripts;
	}
	double mean = 0;
	ARRAY_EACH (each, data->requests.endpoints) {
		mean += (double) each->sampled / (double) MAX(of.served, 1);
	}
	ARRAY_EACH (each, data->requests.endpoints) {
		__int128 deviations = each->squares - (__int128) each->sampled * each->sampled / MAX(each->served, 1);
		of.request_variance += (double) deviations / (double) MAX(of.served, 1);
		double offset = (double) each->sampled / (double) MAX(each->served, 1) - mean;
		of.mix_variance += offset * offset * (double) each->served / (double) MAX(of.served, 1);
	}
	return of;
}

void side_free(side *of)
{
	operation_costs_free(&of->operations);
	aggregate_free(of->data);
}

bool side_divisors(const int64_t served[SIDES], const int64_t scripts[SIDES], double divisors[SIDES])
{
	bool by_request = served[BEFORE] && served[AFTER];
	bool by_run = !served[BEFORE] && !served[AFTER] && scripts[BEFORE] > 0 && scripts[AFTER] > 0;
	for (int which = BEFORE; which < SIDES; which++) {
		divisors[which] = by_request ? (double) served[which] : by_run ? (double) scripts[which] : 1;
	}
	return by_request || divisors[BEFORE] > 1 || divisors[AFTER] > 1;
}
