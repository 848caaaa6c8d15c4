#include "analysis/split.h"

#include "analysis/owners.h"

const char *split_title(split_part part)
{
	static const char *const titles[SPLIT_PARTS] = {"CPU", "SQL", "HTTP", "rest"};
	return titles[part];
}

/* For a cell of the time that was sampled in operations. */
static split_part part_of(const analysis *a, const cell *sampled)
{
	operation_id id = cells_detail(&a->data->operations.sampled, sampled->key.detail)->operation;
	sonde_operation_kind kind = profile_operation_at(a->p, id)->kind;
	return kind == SONDE_OPERATION_SQL ? SPLIT_SQL : kind == SONDE_OPERATION_HTTP ? SPLIT_HTTP : SPLIT_REST;
}

/* Calls that overlap can have more time than their request, so each part gets what the ones before it have left. */
static void settle(time_split *of)
{
	static const split_part order[] = {SPLIT_SQL, SPLIT_HTTP, SPLIT_CPU};
	int64_t left = of->total;
	for (size_t i = 0; i < COUNT_OF(order); i++) {
		left -= of->parts[order[i]] = MAX(0, MIN(of->parts[order[i]], left));
	}
	of->parts[SPLIT_REST] = left;
}

/* By endpoint: the CPU time of its samples in `self`, and the part of that in SQL and HTTP in `total`. */
static ranking sampled_cpu(const analysis *a)
{
	ranking sums = {0};
	ARRAY_EACH (each, a->data->totals) {
		if (each->key.kind == SONDE_SAMPLE_CPU) {
			ranking_at(&sums, profile_label_value(a->p, each->key.labels, "endpoint"))->self += each->values[0];
		}
	}
	ARRAY_EACH (each, a->data->operations.sampled) {
		if (each->key.kind == SONDE_SAMPLE_CPU && part_of(a, each) != SPLIT_REST) {
			ranking_at(&sums, profile_label_value(a->p, each->key.labels, "endpoint"))->total += each->values[0];
		}
	}
	return sums;
}

time_splits splits_by_endpoint(const analysis *a)
{
	ranking sampled = sampled_cpu(a);
	time_splits found = {0};
	ARRAY_EACH (each, a->requests->endpoints) {
		ranking_row cpu = ranking_get(&sampled, each->name);
		/* A request tells its CPU time only when it ends. */
		bool finished = (int64_t) each->durations.count == each->count;
		time_split split = {each->name, each->duration,
			{(finished ? each->cpu : MAX(each->cpu, cpu.self)) - cpu.total,
				operation_costs_of_endpoint(&a->operations, each->name, SONDE_OPERATION_SQL).time,
				operation_costs_of_endpoint(&a->operations, each->name, SONDE_OPERATION_HTTP).time},
			map_get(&a->operations.seen.by_endpoint, each->name) != 0};
		settle(&split);
		ARRAY_PUSH(found, split);
	}
	ranking_free(&sampled);
	return found;
}

static time_split *split_at(time_splits *in, map *places, string_id name)
{
	uint64_t *place = map_at(places, name);
	*place = *place ? *place : in->count + 1;
	time_split *split = ARRAY_AT(*in, *place - 1);
	split->name = name;
	return split;
}

static int largest_first(const void *left, const void *right)
{
	const time_split *a = left, *b = right;
	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->name, b->name);
}

time_splits splits_by_owner(const analysis *a)
{
	string_id *owners = owners_locate(a->p);
	time_splits found = {0};
	map places = {0};
	ARRAY_EACH (each, a->data->stacks) {
		if (kind_is_in(each->key.kind, TIME_KINDS) && each->values[0]) {
			time_split *split = split_at(&found, &places, owners[each->key.stack]);
			split->total += each->values[0];
			split->parts[each->key.kind == SONDE_SAMPLE_CPU ? SPLIT_CPU : SPLIT_REST] += each->values[0];
		}
	}
	ARRAY_EACH (each, a->data->operations.sampled) {
		if (part_of(a, each) != SPLIT_REST && each->values[0]) {
			time_split *split = split_at(&found, &places, owners[each->key.stack]);
			split->parts[each->key.kind == SONDE_SAMPLE_CPU ? SPLIT_CPU : SPLIT_REST] -= each->values[0];
			split->parts[part_of(a, each)] += each->values[0];
		}
	}
	ARRAY_EACH (each, found) {
		each->measured = a->operations.seen.some;
	}
	ARRAY_SORT(found, largest_first);
	map_free(&places);
	free(owners);
	return found;
}
