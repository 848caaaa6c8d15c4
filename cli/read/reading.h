/* The state of one read, shared by the reader's parts. Each process is read twice: a survey learns how its requests
 * ended, and the delivery then hands out samples that know it. Memory is so bounded by the largest process. */
#ifndef SONDE_READ_READING_H
#define SONDE_READ_READING_H

#include "read/census.h"
#include "read/dictionary.h"
#include "read/selection.h"
#include "read/stored.h"

/* So that no type, which adds up a few kinds, can overflow. */
#define KIND_SUM_MAX (INT64_MAX / 4)

typedef struct {
	profile_request request;
	uint64_t position; /* of its last record, in that segment */
} known_request;

typedef struct {
	profile_heap heap; /* its segment is NULL until there is one */
	ARRAY(profile_heap_entry) entries;
} kept_heap;

typedef struct {
	kept_heap last, peak, retained;
	profile_event wait; /* the run so far, if its count is not 0 */
} thread_state;

typedef struct {
	profile *profile;
	const profile_visitor *visitor;
	selection selection;
	dictionary dictionary;
	string_id exception_key;
	map kind_labels; /* by labels and the kind of an operation or of I/O: the labels with that kind */
	ARRAY(profile_heap_entry) heap_entries;
	census census;

	/* Of the process. The maps give an index + 1. */
	ARRAY(known_request) requests;
	map request_places;
	ARRAY(thread_state) threads;
	map thread_places;
	bool has_data;
	int64_t process_end; /* the latest time in it */

	/* Of the segment. */
	profile_segment *segment;
	const stored_part *stored; /* or NULL */
	ARRAY(profile_label) meta;
	bool meta_changed, meta_final, labels_used;
	int64_t latest_time;

	/* Of the record. */
	uint64_t position;
	time_span left; /* see catalog_segment; empty where the chunk is not archived */
	bool in_range; /* of the survey or the delivery; else only definitions count */
} reading;

static inline string_id reading_string(reading *r, cursor *body)
{
	return dictionary_string(&r->dictionary, DICTIONARY_REFERENCE(body, r->dictionary.strings));
}

/* Both give NULL if the process has no record of the request. */
static inline const known_request *reading_known(const reading *r, uint64_t id)
{
	/* Requests are numbered in order, so most are where their number says. */
	uint64_t place = r->requests.count ? id - r->requests.items->request.id + 1 : 0;
	if (!place || place > r->requests.count || r->requests.items[place - 1].request.id != id) {
		place = map_get(&r->request_places, id);
	}
	return place ? &r->requests.items[place - 1] : NULL;
}

static inline const profile_request *reading_request(const reading *r, uint64_t id)
{
	const known_request *known = reading_known(r, id);
	return known ? &known->request : NULL;
}

static inline labels_id reading_labels(const reading *r, const profile_request *request)
{
	return request ? request->labels : r->segment->labels;
}

static inline void reading_note_process(reading *r, uint64_t process, const profile_segment *segment)
{
	if (r->has_data || !filter_is_set(&r->selection.filter)) {
		ARRAY_PUSH(r->census, (sighting){process, segment, r->has_data});
	}
}

/* Of a block. False if one is malformed. */
bool sums_deliver(reading *r, cursor records);

/* These mark the body as bad if the record is. */
void survey_record(reading *r, uint64_t kind, cursor *body);
void deliver_record(reading *r, uint64_t kind, cursor *body);
void samples_deliver(reading *r, cursor *body);
void snapshots_deliver_heap(reading *r, cursor *body);
void snapshots_deliver_retention(reading *r, cursor *body);
/* Widens the span, whose times count from the segment's start, by those of a record of samples. */
void samples_include_times(cursor *body, time_span *span);

/* Gives the segment its meta and labels. */
void survey_apply_meta(reading *r);

void threads_note_sleep(reading *r, const profile_sample *sample);
/* Adds an empty entry to `heap_entries` for each endpoint whose blocks have all gone since the thread's last live
 * snapshot. A filter would otherwise pass over this one, and show the blocks as still there. */
void threads_add_emptied(reading *r, uint64_t thread);
void threads_note_heap(reading *r, const profile_heap *heap);
/* Delivers the open waits and the chosen snapshots, and forgets the threads. */
void threads_finish(reading *r);

#endif
