/* All that a view is made from: what a read has added up. Two aggregates of one shape merge into the one that a single
 * read of both inputs would give, so the parts of an input can be read side by side. */
#ifndef SONDE_STORE_AGGREGATE_H
#define SONDE_STORE_AGGREGATE_H

#include "store/cells.h"
#include "store/heaps.h"
#include "store/operations.h"
#include "store/recompilations.h"
#include "store/requests.h"
#include "store/resampler.h"
#include "store/retentions.h"
#include "store/spreads.h"
#include "store/timelines.h"

#define EVENT_KINDS (SONDE_EVENT_THREAD_STOP + 1)

enum {
	KEEP_LABELS = 1, /* in `stacks`; exceptions always keep theirs, for the class */
	KEEP_SPANS = 2,
	KEEP_SERVICES = 4, /* and whether a request is a web request */
	KEEP_OVERVIEW = 8, /* all from `totals` on; labels then include the host */
	KEEP_DETAILS = 16, /* in `stacks`, a sample's operation is its leaf */
	KEEP_NAMES = 32, /* the names that people know, in place of those that scripts rely on */
};

/* What an aggregate tells apart. Zeroed, it has only sums by stack. */
typedef struct {
	unsigned keeps;
	time_axis axis;
	int64_t quanta[KINDS][2]; /* by which `stacks` is resampled, or 0 */
	int64_t heap_period; /* in steps */
	timeline_choice timelines;
	measure spread; /* asks for `variances`, and for the `spreads` of this measure */
} aggregate_shape;

typedef struct {
	int64_t count, duration, value;
} event_sums;

typedef struct {
	profile *p;
	aggregate_shape shape;
	cells stacks;
	cells totals; /* by labels, step and the segment's meta, without stacks, and never resampled */
	int64_t in_scripts[KINDS][2]; /* of command-line runs, outside any job */
	__int128 variances[TYPE_COUNT]; /* by sampling, of the totals that are not time */
	requests requests;
	operations operations;
	spreads spreads;
	timelines timelines;
	event_sums events[EVENT_KINDS];
	recompilations recompilations;
	ARRAY(profile_event) fatal_errors;
	heaps heaps;
	retentions retentions;
	map folded; /* see store/folding.h: by a recorded endpoint, the one that it has become */

	/* Private: of the segment that is being read. */
	profile_visitor examples;
	uint32_t meta_detail;
	labels_id labels, hosted_labels;
	resampler resamplers[KINDS][2];
} aggregate;

aggregate *aggregate_new(const aggregate_shape *shape);
/* Read into `into->p` with this. */
profile_visitor aggregate_visitor(aggregate *into);
/* Ends a read. */
void aggregate_settle(aggregate *of);
/* `ids` are from merging their profiles. Frees `from`. */
void aggregate_merge(aggregate *into, aggregate *from, const profile_ids *ids);
/* After the last merge: gives functions their identity, and puts requests in order. */
void aggregate_finish(aggregate *of);
void aggregate_free(aggregate *of);

#endif
