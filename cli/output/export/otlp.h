/* Writes resources as one ExportProfilesServiceRequest of opentelemetry-proto 1.10 and 1.11. Earlier releases number
 * the fields of a sample differently, and nothing in a request says which it is. */
#ifndef SONDE_EXPORT_OTLP_H
#define SONDE_EXPORT_OTLP_H

#include "output/export/symbols.h"
#include "output/export/resource.h"

typedef struct {
	buffer resources;
	symbols symbols;
	intern_table links, attributes, stacks; /* encoded entries of the dictionary */
	size_t dictionary_size;
	buffer scratch;
} otlp_writer;

void otlp_begin(otlp_writer *writer, profile *p);
/* Adds a resource with a profile for each column that has values, from the sorted cells from *next on. Stops once the
 * request has about `max_size` bytes (0 for no limit), and moves *next. Returns the number of samples. */
size_t otlp_add(otlp_writer *writer, const resource *from, size_t *next, const export_column *columns, size_t count,
	size_t max_size);
/* Appends the request, and frees the writer. */
void otlp_finish(otlp_writer *writer, buffer *to);

#endif
