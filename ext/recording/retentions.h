/* Joins what copies find with the live heap's samples, and records it. Writer thread only. */
#ifndef SONDE_RETENTIONS_H
#define SONDE_RETENTIONS_H

#include "stream.h"

/* At the point of the thread's ring where the copy was made, since the sampled blocks change afterwards. */
void sonde_retentions_expect(sonde_stream *stream, uint32_t copy);
/* Records those whose copies have ended. */
void sonde_retentions_write(sonde_output *output);
void sonde_retentions_free(sonde_output *output);

#endif
