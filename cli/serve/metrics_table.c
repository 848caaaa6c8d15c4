#include "serve/metrics_table.h"

#include <string.h>
#include <xxhash.h>

#include "util/units.h"

#define RETIRED "[retired]"

/* Only so many places go to any newcomer. The others need an endpoint that has come back. */
#define OPEN_PLACES 100
#define RECURRING 3
#define NEWS_MAX 20000
#define WAITING_MAX 20000
/* Each replacement makes new series, which Prometheus keeps for long. */
#define REPLACEMENTS_AN_AGE METRICS_ENDPOINTS_MAX
#define AGE (3600 * NS_PER_SECOND)

void metrics_sums_add(metrics_sums *to, const metrics_sums *added)
{
	for (size_t i = 0; i < METRICS; i++) {
		sum_add(&to->values[i], added->values[i]);
	}
	to->probes |= added->probes;
}

metrics_name metrics_name_copy(metrics_name name)
{
	return (metrics_name){memory_strdup(name.service), memory_strdup(name.endpoint), name.type};
}

void metrics_name_free(metrics_name copy)
{
	free((char *) copy.service);
	free((char *) copy.endpoint);
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
	return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static uint64_t hash_name(metrics_name name)
{
	return hash_text(name.endpoint, hash_text(name.service, name.type));
}

static metrics_row *row_at(metrics_rows *in, metrics_name name, int64_t generation)
{
	uint64_t *place = map_at(&in->places, hash_name(name));
	if (!*place) {
		metrics_row *row = memory_alloc(1, sizeof(*row));
		*row = (metrics_row){metrics_name_copy(name), .generation = generation};
		ARRAY_PUSH(in->all, row);
		*place = in->all.count;
	}
	return in->all.items[*place - 1];
}

static void free_row(metrics_row *row)
{
	metrics_name_free(row->name);
	free(row);
}

static void free_rows(metrics_rows *rows)
{
	ARRAY_EACH (row, rows->all) {
		free_row(*row);
	}
	ARRAY_FREE(rows->all);
	map_free(&rows->places);
}

static metrics_row *shown_row(metrics_table *of, metrics_name name)
{
	return row_at(&of->shown, name, of->generation);
}

static void halve(map *traffic)
{
	map rest = {0};
	const map_entry *entry;
	for (size_t at = 0; (entry = map_next(traffic, &at));) {
		if (entry->value > 1) {
			*map_at(&rest, entry->key) = entry->value / 2;
		}
	}
	map_free(traffic);
	*traffic = rest;
}

static void age(metrics_table *of)
{
	int64_t now = units_monotonic();
	if (!of->aged || now - of->aged >= AGE) {
		ARRAY_EACH (row, of->shown.all) {
			(*row)->traffic /= 2;
		}
		halve(&of->waiting);
		of->aged = now;
		of->replacements = 0;
	}
	while (of->waiting.count > WAITING_MAX) {
		halve(&of->waiting);
	}
}

/* The row's sums stay in the total. Since rate() has seen them already, the row that takes them begins new series. */
static void retire(metrics_table *of, size_t index)
{
	metrics_rows *rows = &of->shown;
	metrics_row *row = rows->all.items[index];
	rows->all.items[index] = rows->all.items[--rows->all.count];
	map_free(&rows->places);
	for (size_t i = 0; i < rows->all.count; i++) {
		*map_at(&rows->places, hash_name(rows->all.items[i]->name)) = i + 1;
	}
	metrics_row *retired = shown_row(of, (metrics_name){row->name.service, RETIRED, row->name.type});
	metrics_sums_add(&retired->sums, &row->sums);
	retired->generation = of->generation;
	free_row(row);
	of->endpoints--;
	of->replacements++;
}

/* It takes twice the traffic to replace an endpoint, so that two of a size do not take turns. */
static bool make_room(metrics_table *of, uint64_t traffic)
{
	if (of->endpoints < OPEN_PLACES || (of->endpoints < METRICS_ENDPOINTS_MAX && traffic >= RECURRING)) {
		return true;
	}
	if (traffic < RECURRING || of->replacements >= REPLACEMENTS_AN_AGE) {
		return false;
	}
	size_t quietest = 0;
	uint64_t least = UINT64_MAX;
	for (size_t i = 0; i < of->shown.all.count; i++) {
		const metrics_row *row = of->shown.all.items[i];
		if (row->has_place && row->traffic < least) {
			quietest = i;
			least = row->traffic;
		}
	}
	if ((traffic - RECURRING) / 2 < least) {
		return false;
	}
	retire(of, quietest);
	return true;
}

static bool admit_service(metrics_table *of, const char *service)
{
	uint64_t key = hash_text(service, 0);
	if (of->services.count < METRICS_SERVICES_MAX) {
		*map_at(&of->services, key) = true;
	}
	return map_get(&of->services, key);
}

static metrics_row *place_newcomer(metrics_table *of, metrics_name name, uint64_t traffic)
{
	bool has_service = admit_service(of, name.service);
	name.service = has_service ? name.service : SONDE_LABEL_OVERFLOW;
	if (name.type == PROFILE_NO_REQUEST) {
		return shown_row(of, name);
	}
	if (has_service && strcmp(name.endpoint, SONDE_LABEL_OVERFLOW) != 0) {
		uint64_t *waited = map_at(&of->waiting, hash_name(name));
		if (make_room(of, *waited + traffic)) {
			metrics_row *row = shown_row(of, name);
			row->has_place = true;
			row->traffic = *waited;
			*waited = 0;
			of->endpoints++;
			return row;
		}
		*waited += traffic;
	}
	name.endpoint = SONDE_LABEL_OVERFLOW;
	return shown_row(of, name);
}

static void add_news(metrics_row *to, const metrics_row *news)
{
	metrics_sums_add(&to->sums, &news->sums);
	to->traffic += news->traffic;
}

static int busiest_first(const void *left, const void *right)
{
	const metrics_row *a = *(metrics_row *const *) left, *b = *(metrics_row *const *) right;
	return a->traffic != b->traffic ? COMPARE(b->traffic, a->traffic) : strcmp(a->name.endpoint, b->name.endpoint);
}

void metrics_table_settle(metrics_table *of)
{
	of->generation = MAX(units_now() / NS_PER_MS, of->generation + 1);
	age(of);
	/* Those that have a row come first, so that newcomers are measured against their traffic of now. */
	ARRAY(metrics_row *) newcomers = {0};
	ARRAY_EACH (each, of->news.all) {
		metrics_row *news = *each;
		news->traffic = (uint64_t) MAX(news->sums.values[METRIC_REQUESTS], 1);
		if (map_get(&of->shown.places, hash_name(news->name))) {
			add_news(shown_row(of, news->name), news);
		} else {
			ARRAY_PUSH(newcomers, news);
		}
	}
	ARRAY_SORT(newcomers, busiest_first);
	ARRAY_EACH (news, newcomers) {
		add_news(place_newcomer(of, (*news)->name, (*news)->traffic), *news);
	}
	ARRAY_FREE(newcomers);
	free_rows(&of->news);
}

metrics_sums *metrics_table_news(metrics_table *of, metrics_name name)
{
	if (of->news.all.count >= NEWS_MAX) {
		metrics_table_settle(of);
	}
	/* An application cannot speak for the retired. */
	name.endpoint = strcmp(name.endpoint, RETIRED) == 0 ? SONDE_LABEL_OVERFLOW : name.endpoint;
	return &row_at(&of->news, name, 0)->sums;
}

void metrics_table_free(metrics_table *of)
{
	free_rows(&of->shown);
	free_rows(&of->news);
	map_free(&of->services);
	map_free(&of->waiting);
}
