/* Encodes one segment, a chunk at a time, and keeps its dictionaries. Writer thread only. */
#ifndef SONDE_SEGMENT_H
#define SONDE_SEGMENT_H

#include "buffer.h"
#include "feed.h"
#include "stacks.h"

typedef struct {
	uint8_t id[SONDE_ID_SIZE];
	uint8_t process_id[SONDE_ID_SIZE];
	uint64_t sequence;
	int64_t start; /* monotonic */
	int64_t unix_start;
	pid_t pid;
} sonde_segment_header;

typedef struct {
	int kind; /* a sonde_sample_kind, perhaps with SONDE_SAMPLE_FILLER */
	sonde_stamp stamp;
	uint32_t labels;
	uint32_t stack;
	uint32_t operation; /* or 0 */
	uint64_t values[4]; /* as many as its kind has, as the format has them */
} sonde_sample;

typedef struct {
	sonde_segment_header header;
	uint32_t max_label_values;
	uint32_t most_label_values; /* that any one key has in this segment */
	struct sonde_dictionaries *dictionaries; /* NULL while there is no segment */
	uint32_t last_ids[SONDE_RECORD_OPERATION + 1];

	sonde_buffer chunk;
	size_t chunk_start;
	uint64_t at_stake[SONDE_COUNTERS]; /* what to count if this chunk is lost */
	sonde_buffer definition; /* the body of a dictionary entry */
	sonde_buffer body; /* the body of any other record, which callers fill */

	sonde_buffer samples; /* one thread's, so far */
	uint64_t sample_request;
	uint32_t sample_labels;
	int64_t sample_time;
} sonde_segment;

bool sonde_segment_begin(sonde_segment *segment, const sonde_segment_header *header);
void sonde_segment_end(sonde_segment *segment);

/* Whether the chunk has a record. */
bool sonde_segment_has_news(const sonde_segment *segment);
/* Completes `chunk`; false if it holds nothing. After writing it, call sonde_segment_next_chunk(). */
bool sonde_segment_seal(sonde_segment *segment);
void sonde_segment_next_chunk(sonde_segment *segment);

/* These give an id, and define it first if need be. */
uint32_t sonde_segment_string(sonde_segment *segment, sonde_text text);
uint32_t sonde_segment_label_value(sonde_segment *segment, sonde_text key, sonde_text value);
uint32_t sonde_segment_labels(sonde_segment *segment, const sonde_labels_message *labels, size_t size);
uint32_t sonde_segment_stack(sonde_segment *segment, const sonde_node *node);
/* A segment that has too many gives the overflow of its kind. */
uint32_t sonde_segment_operation(sonde_segment *segment, const sonde_shape_message *shape);
uint32_t sonde_segment_overflow(sonde_segment *segment, sonde_operation_kind kind);

void sonde_segment_meta(sonde_segment *segment, sonde_text key, sonde_text value);
/* Writes `body` as a record. */
void sonde_segment_record(sonde_segment *segment, sonde_record_kind kind);
void sonde_segment_sample(sonde_segment *segment, pid_t tid, const sonde_sample *sample);
/* Call before the samples of another thread. */
void sonde_segment_end_samples(sonde_segment *segment);

/* A monotonic time as the format stores it. */
static inline uint64_t sonde_segment_time(const sonde_segment *segment, int64_t time)
{
	return sonde_zigzag((time - segment->header.start) / SONDE_US);
}

static inline uint64_t sonde_microseconds(int64_t duration)
{
	return duration > 0 ? (duration + SONDE_US / 2) / SONDE_US : 0;
}

#endif
