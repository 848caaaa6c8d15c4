/* Turns the messages of a feed into records. Writer thread only. */
#ifndef SONDE_DRAIN_H
#define SONDE_DRAIN_H

#include "stream.h"

sonde_stream *sonde_stream_create(sonde_output *output, sonde_feed *feed);
/* Empties the rings into the segment, and adds what the feed's counters have gained to `counters`. */
void sonde_stream_drain(sonde_stream *stream, sonde_drain how, uint64_t *counters);
void sonde_stream_free(sonde_stream *stream);

#endif
