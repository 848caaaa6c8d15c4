/* The labels that the agent's environment gives to recordings that lack them. */
#ifndef SONDE_BACKENDS_IDENTITY_H
#define SONDE_BACKENDS_IDENTITY_H

#include "ship/backends/backend.h"

/* From the DD_ and OTEL_ variables. Where both say something, the back end's own family wins. */
labels_id identity_from_environment(profile *p, const backend *kind);
labels_id identity_set(profile *p, labels_id base, const char *key, const char *value);
/* The labels of `top`, and those of `base` that it lacks. */
labels_id identity_overlay(profile *p, labels_id base, labels_id top);
/* Only service, env and version. */
labels_id identity_of_service(profile *p, labels_id labels);

#endif
