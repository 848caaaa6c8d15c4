/* `sonde export -f otlp`: the body of an OTLP/HTTP request, with a resource for each service. */
#include "output/export/export_format.h"
#include "output/export/otlp.h"
#include "output/export/otlp_route.h"

typedef struct {
	profile *profile;
	ARRAY(tally) services;
	map by_labels; /* to an index + 1 */
	map routes;
} otlp_export;

static tally *service_of(otlp_export *job, const profile_segment *segment)
{
	uint64_t *known = map_at(&job->by_labels, segment->labels);
	if (!*known) {
		ARRAY_PUSH(job->services, (tally){.labels = segment->labels});
		*known = job->services.count;
	}
	return &job->services.items[*known - 1];
}

static void take_segment(void *context, const profile_segment *segment)
{
	otlp_export *job = context;
	tally_add_segment(service_of(job, segment), job->profile, segment);
}

static void take_sample(void *context, const profile_sample *sample)
{
	otlp_export *job = context;
	tally *to = service_of(job, sample->segment);
	labels_id labels = otlp_route_labels(job->profile, &job->routes, sample, sample->labels);
	tally_key key = {.stack = sample->stack, .labels = labels, .span = tally_add_span(to, sample)};
	tally_add_sample(to, key, sample);
}

static bool write_otlp(profile *into, const query *what, FILE *to)
{
	otlp_export job = {.profile = into};
	bool read = query_read(what, into, &(profile_visitor){&job, .segment = take_segment, .sample = take_sample});
	const tally_column *columns = &tally_export_columns[what->type_given ? what->type : 0];
	size_t count = what->type_given ? 1 : COUNT_OF(tally_export_columns);

	otlp_writer writer;
	otlp_begin(&writer, into);
	for (size_t i = 0; i < job.services.count; i++) {
		otlp_add(&writer, &job.services.items[i], &(size_t){0}, columns, count, 0);
		tally_free(&job.services.items[i]);
	}
	buffer file = {0};
	otlp_finish(&writer, &file);
	if (read) {
		fwrite(file.data, 1, file.length, to);
	}
	buffer_free(&file);
	ARRAY_FREE(job.services);
	map_free(&job.by_labels);
	map_free(&job.routes);
	return read;
}

const export_format export_format_otlp = {.name = "otlp", .binary = true, .all_types = true, .write = write_otlp};
