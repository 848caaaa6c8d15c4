/* Tells the Datadog Agent which container this process is in, so that it can add the container's tags. */
#ifndef SONDE_BACKENDS_DATADOG_CONTAINER_H
#define SONDE_BACKENDS_DATADOG_CONTAINER_H

#include "util/buffer.h"

/* Appends header lines, or nothing outside a container. */
void datadog_container_add_headers(buffer *lines);

#endif
