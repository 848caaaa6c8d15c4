#include "commands/served.h"

#include "serve/jobs.h"

aggregate *served_read(query *what, const aggregate_shape *shape)
{
	aggregate *data = query_read(what, shape);
	if (!data && what->files.damaged) {
		exit(JOB_STATUS_NO_INPUT);
	}
	return data ? data : reader_aggregate(shape, &what->files, &what->filter, 0);
}

presences served_presences(query *what)
{
	catalog files = {.dated = true, .with_history = true, .glance = &(filter){0}};
	catalog_scan(&files, what->inputs, what->input_count);
	if (!files.segments.count && files.damaged) {
		exit(JOB_STATUS_NO_INPUT);
	}
	presences seen = {0};
	presences_add_catalog(&seen, &files);
	catalog_free(&files);
	return seen;
}
