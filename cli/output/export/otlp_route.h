/* OpenTelemetry's HTTP attributes, from the endpoint of a web request. */
#ifndef SONDE_EXPORT_OTLP_ROUTE_H
#define SONDE_EXPORT_OTLP_ROUTE_H

#include "store/visitor.h"

/* `labels`, with the route and method if the sample is of a web request whose endpoint spells them. `known` remembers
 * the answers for one profile. */
labels_id otlp_route_labels(profile *p, map *known, const profile_sample *sample, labels_id labels);

#endif
