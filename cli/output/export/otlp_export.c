/* `sonde export -f otlp`: the body of an OTLP/HTTP request, with a resource for each service. */
#include <string.h>

#include "output/export/export_format.h"
#include "output/export/otlp.h"
#include "output/export/otlp_route.h"

typedef ARRAY(resource) resources;

static resources split_by_service(aggregate *data)
{
	resources services = {0};
	map places = {0}, routes = {0};
	ARRAY_EACH (segment, data->p->segments) {
		uint64_t *place = map_at(&places, (*segment)->labels);
		*place = *place ? *place : services.count + 1;
		resource *service = ARRAY_AT(services, *place - 1);
		service->labels = (*segment)->labels;
		resource_add_segment(service, data->p, *segment);
		time_span_merge(&service->span, (*segment)->sampled);
	}
	ARRAY_EACH (each, data->stacks) {
		const cell_detail *detail = cells_detail(&data->stacks, each->key.detail);
		cells *to = &ARRAY_AT(services, map_get(&places, detail->service) - 1)->cells;
		each->key.labels = detail->web ? otlp_route_labels(data->p, &routes, each->key.labels) : each->key.labels;
		cell_detail link;
		memset(&link, 0, sizeof(link));
		link.span = detail->span;
		each->key.detail = cells_add_detail(to, &link);
		ARRAY_PUSH(*to, *each);
	}
	cells_free(&data->stacks);
	map_free(&places);
	map_free(&routes);
	return services;
}

static void write_otlp(aggregate *data, const query *what, FILE *to)
{
	export_column columns[EXPORT_COLUMNS_MAX] = {export_column_of(what->type)};
	size_t count = what->type_given ? 1 : export_columns(columns, 0);
	resources services = split_by_service(data);
	otlp_writer writer;
	otlp_begin(&writer, data->p);
	profile_order order = profile_order_stacks(data->p);
	ARRAY_EACH (service, services) {
		cells_sort(&service->cells, &order);
		otlp_add(&writer, service, &(size_t){0}, columns, count, 0);
		cells_free(&service->cells);
	}
	profile_order_free(&order);
	buffer file = {0};
	otlp_finish(&writer, &file);
	fwrite(file.data, 1, file.length, to);
	buffer_free(&file);
	ARRAY_FREE(services);
}

const export_format export_format_otlp = {.name = "otlp",
	.binary = true,
	.all_types = true,
	.keeps = KEEP_LABELS | KEEP_SPANS | KEEP_SERVICES,
	.write = write_otlp};
