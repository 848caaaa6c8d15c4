/* OTLP profiles over HTTP, which OpenTelemetry has not yet declared stable. */
#include "output/export/otlp.h"

#include <strings.h>

#include "ship/backends/backend.h"
#include "output/export/gzip.h"
#include "output/export/otlp_route.h"

#define SIZE_MAX_PLAIN (3 << 20) /* under the 4 MiB of a gRPC hop behind the collector */

static void encode(profile *p, const backend_upload *upload, backend_sink *sink)
{
	const export_column columns[] = {export_column_of(TYPE_CPU), export_column_of(TYPE_WALL),
		export_column_of(TYPE_ALLOC), export_column_of(TYPE_ALLOC_COUNT), export_column_of(TYPE_HEAP),
		export_column_of_live_blocks(), export_column_of(TYPE_EXCEPTIONS), export_column_of(TYPE_OPERATIONS),
		export_column_of(TYPE_IO_READ), export_column_of(TYPE_IO_WRITE), export_column_of(TYPE_RETAINED)};
	_Static_assert(TYPE_RETAINED + 1 == TYPE_COUNT, "decide whether the new type is shipped");
	const char *compression = settings_otlp_variable("COMPRESSION").text;
	bool gzipped = !compression || strcasecmp(compression, "none") != 0;

	for (size_t next = 0; next < upload->resource.cells.count;) {
		otlp_writer writer;
		buffer plain = {0}, packed = {0};
		otlp_begin(&writer, p);
		size_t samples = otlp_add(&writer, &upload->resource, &next, columns, COUNT_OF(columns), SIZE_MAX_PLAIN);
		otlp_finish(&writer, &plain);
		if (samples && gzipped) {
			gzip_add(&packed, &plain);
		}
		if (samples) {
			sink->take(sink, upload,
				&(backend_request){gzipped ? &packed : &plain, "application/x-protobuf", gzipped, "profile"});
		}
		buffer_free(&plain);
		buffer_free(&packed);
	}
}

static backend_address address(void)
{
	setting url = settings_otlp_variable("ENDPOINT");
	if (!url.text) {
		return (backend_address){.url.text = "http://localhost:4318"};
	}
	return (backend_address){
		.url = url, .complete = settings_variable("OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT").text != NULL};
}

const backend backend_otlp = {
	.name = "otlp",
	.path = "/v1development/profiles",
	.opentelemetry = true,
	.splits_hosts = true,
	.takes_retained = true,
	.address = address,
	.encode = encode,
	.web_labels = otlp_route_labels,
};
