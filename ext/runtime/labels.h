/* The labels and span of the code that is running. Samples read them through sonde_thread. PHP thread. */
#ifndef SONDE_LABELS_H
#define SONDE_LABELS_H

#include "probes/thread.h"

extern const sonde_state_layout sonde_labels_layout;

/* A value whose bytes are NULL removes the label. */
void sonde_labels_set(sonde_thread *thread, sonde_text key, sonde_text value);
/* Ids in hexadecimal, or empty for none. False, and no span, if either is malformed. */
bool sonde_labels_set_span(sonde_thread *thread, sonde_text trace_id, sonde_text span_id);
/* Takes the trace id from a W3C traceparent header, if it is well formed and no span is set. */
void sonde_labels_set_traceparent(sonde_thread *thread, const char *header);

/* A reference to the present labels, which must go to one of the next two functions. */
sonde_labels *sonde_labels_save(sonde_thread *thread);
void sonde_labels_restore(sonde_thread *thread, sonde_labels *saved);
void sonde_labels_release(sonde_labels *saved);

#endif
