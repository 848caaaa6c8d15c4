/* An upload as pprof, with the sample types, labels, frame names and events that Datadog's own PHP profiler sends. */
#ifndef SONDE_BACKENDS_DATADOG_PROFILE_H
#define SONDE_BACKENDS_DATADOG_PROFILE_H

#include "ship/backends/backend.h"

/* As pprof_write. */
size_t datadog_profile_write(buffer *to, profile *p, const backend_upload *upload, size_t *next);
unsigned datadog_profile_unwanted_kinds(void);
bool datadog_profile_has_endpoints(void);
bool datadog_profile_has_timeline(const profile *p, const profile_segment *segment);
void datadog_profile_add_event(profile *p, backend_upload *upload, const profile_event *event, labels_id labels);

#endif
