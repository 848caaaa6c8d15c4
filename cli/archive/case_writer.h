/* Writes what the reader has delivered of one process back into records, to be stored as a case. */
#ifndef SONDE_ARCHIVE_CASE_WRITER_H
#define SONDE_ARCHIVE_CASE_WRITER_H

#include "archive/encoder.h"
#include "history/cases.h"

typedef struct {
	encoder e;
	profile *p;
	const profile_segment *segment; /* whose meta the case has, and from whose start its times count */

	/* Private. */
	buffer samples;
	int64_t sample_time; /* of the last in that, in microseconds from the start */
	uint64_t sample_labels;
	intern_table label_records;
} case_writer;

case_writer case_writer_new(profile *p, const profile_segment *segment);
/* All samples are of one request. */
void case_write_sample(case_writer *to, const profile_sample *sample);
void case_write_request(case_writer *to, const profile_request *request);
void case_write_event(case_writer *to, const profile_event *event);
/* Each also writes the request that it was taken in. */
void case_write_heap(case_writer *to, const profile_heap *heap);
void case_write_retention(case_writer *to, const profile_retention *retention);
size_t case_writer_size(const case_writer *of);
/* Gives the records, and frees the rest. */
buffer case_writer_finish(case_writer *of);

/* The row of a request, whose labels get the host. */
case_row case_row_of(profile *p, case_role role, const profile_request *request);

#endif
