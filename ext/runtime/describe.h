/* A segment's metadata. */
#ifndef SONDE_DESCRIBE_H
#define SONDE_DESCRIBE_H

#include "recording/segment.h"

/* PHP thread, at the first request: copies what the writer must not ask the engine for. */
void sonde_describe_prepare(void);
/* Writer thread. */
void sonde_describe(sonde_segment *segment);

#endif
