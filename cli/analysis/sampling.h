/* How time was sampled: by which trigger, why, and at what rate it really ran. */
#ifndef SONDE_ANALYSIS_SAMPLING_H
#define SONDE_ANALYSIS_SAMPLING_H

#include "store/visitor.h"

#define SAMPLING_STATES (SAMPLE_QUEUE + 1)

/* The segments that share these settings. */
typedef struct {
	string_id trigger, reason, hz, hz_asked;
	int64_t time[SAMPLING_STATES], observations[SAMPLING_STATES]; /* by profile_sample_kind */
} sampling_mode;

typedef struct {
	ARRAY(sampling_mode) modes;
	intern_table index;
	const profile_segment *segment; /* of the last sample, with its mode */
	uint32_t mode;
} sampling;

void sampling_add_sample(sampling *to, const profile *p, const profile_sample *sample);
/* The time in one state, over all modes. */
int64_t sampling_time(const sampling *of, profile_sample_kind state);
/* Observations a second of the time in that state; 0 if there was none. */
double sampling_rate(const sampling_mode *of, profile_sample_kind state);
void sampling_free(sampling *of);

#endif
