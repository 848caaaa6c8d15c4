/* Which of a history's cases a read takes. Each function appends to the list. */
#ifndef SONDE_READ_PICKS_H
#define SONDE_READ_PICKS_H

#include "history/cases.h"
#include "read/history.h"
#include "read/selection.h"
#include "store/timelines.h"

typedef struct {
	history *from;
	const filter *only;
	time_span window; /* cases begin in it, and not at its end */
	intern_table *at_hand; /* or NULL: the ids of segments whose cases are not wanted */
} pick;

/* The requests that would get a timeline by that choice. */
void picks_add_examples(const pick *how, const timeline_choice *choice, case_list *to);
/* The best ranked so many that pass the filter, and were kept for all those reasons. Returns false if there are more.
 */
bool picks_add_requests(const pick *how, unsigned reasons, size_t count_max, case_list *to);
void picks_add_running(const pick *how, case_list *to);
/* The best ranked, up to so many bytes. Returns false if there are more. */
bool picks_add_snapshots(const pick *how, int64_t size_max, case_list *to);

#endif
