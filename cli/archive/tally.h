/* The sums of one block, while it is being added up from recordings or from finer blocks. */
#ifndef SONDE_ARCHIVE_TALLY_H
#define SONDE_ARCHIVE_TALLY_H

#include "history/schema.h"
#include "store/cells.h"

typedef struct {
	labels_id meta, labels;
	time_span times; /* by which its data came into this block */
	time_span span; /* that its data covers */
	ranking members; /* only keys: see profile_process_key */
	ranking counters;
	const profile_segment *latest, *latest_member; /* private: that it has met, and that had data */
} tally_source;

/* Samples whose totals stay exact, however their stacks are thinned. Keys have no padding. */
typedef struct {
	uint32_t source;
	labels_id labels;
	string_id endpoint;
	operation_id operation; /* of runs of calls */
	uint8_t kind, request_kind;
	uint8_t failing; /* they have errors, which so stay with stacks that had some */
	uint8_t extending; /* see profile_sample */
} stratum_key;

typedef struct {
	stratum_key key;
	int64_t most;
	double variance; /* see profile_sum */
	time_weights weights;
} tally_stratum;

typedef struct {
	uint32_t source;
	labels_id labels;
	string_id endpoint;
	uint32_t kind;
} batch_key;

typedef struct {
	batch_key key;
	profile_batch sums; /* without its names and durations */
} tally_batch;

typedef struct {
	uint32_t source;
	labels_id labels;
	stack_id stack;
	string_id text;
	uint16_t kind, again;
} events_key;

typedef struct {
	events_key key;
	int64_t latest, count, duration, value;
} tally_events;

/* Set the first three, and zero the rest. */
typedef struct {
	/* While it has more rows than `room`, its block will have half the groups, down to the `fewest`. It saves work and
	 * memory to join them as soon as that is certain. */
	size_t room;
	unsigned groups, fewest;

	time_span times;
	ARRAY(tally_source) sources;
	ARRAY(tally_stratum) strata;
	ARRAY(tally_batch) batches;
	ARRAY(tally_events) events;
	/* The detail is the stratum, the labels are the operation and the step is the group. Kind k has the columns 2k and
	 * 2k + 1. */
	cells cells;
	cells histograms; /* the stack is the batch, and the labels are the bucket */

	/* Private. */
	intern_table source_ids, stratum_ids, batch_ids, events_ids;
	uint32_t latest_source;
} tally;

/* The one that takes in `group`, where there are only so many. */
static inline uint16_t tally_group(uint64_t group, unsigned groups)
{
	return (uint16_t) (group % PROFILE_GROUPS & -(PROFILE_GROUPS / groups));
}

/* `most` is from operations_calls_so_far. */
void tally_add_sample(tally *to, const profile_sample *sample, int64_t most);
/* It has finished. */
void tally_add_request(tally *to, const profile_request *request);
void tally_add_batch(tally *to, const profile_batch *batch);
void tally_add_event(tally *to, const profile_event *event, bool again);
void tally_add_counter(tally *to, const profile_segment *segment, string_id name, int64_t increase, int64_t time);
void tally_add_source(tally *to, const profile_source *source);
/* About, in bytes. */
size_t tally_size(const tally *of);
void tally_free(tally *of);

/* The nearest time that a block can hold. */
int64_t tally_time(int64_t time);
/* A random number that is the same for all of a request, whenever it is read. */
uint64_t tally_lot(const profile_segment *segment, uint64_t request_id);

#endif
