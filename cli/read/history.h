/* A history that lies among the inputs, as it was when it was opened. Only the thread that plans a read may ask it. */
#ifndef SONDE_READ_HISTORY_H
#define SONDE_READ_HISTORY_H

#include "history/database.h"
#include "read/gaps.h"
#include "read/scan.h"

#define HISTORY_REMEDY "'sonde archive --check' saves what is left of it"

typedef struct history {
	char *directory;
	char *problem; /* why none of it can be used, or NULL */
	database db;
	int64_t scanned, forgotten, dropped[HISTORY_LEVELS]; /* see history_setting */
	time_span extent; /* of its data, both inclusive */
	/* From then on, the segments that it was matched with hold all that it has. It is at the edge of a block. */
	int64_t horizon;
	bool stands_alone; /* its spool was not scanned */
	bool unmatched; /* it cannot tell what it took of them, so the horizon is before them all */
	bool lacks_gaps; /* they cannot be read, which keeps nothing else from it */
} history;

typedef ARRAY(history *) history_list;

/* `owner` is of the input that it was found in. A history that has nothing yet, or that the list has, is not added. */
void history_open(history_list *to, const char *directory, uid_t owner);
void history_close_all(history_list *list);
/* Why its database has failed, as the rest of a sentence. The caller frees it. */
char *history_failure(const database *of);

/* Notes in each segment what has been archived of it, and finds the horizons. The segments must be dated. */
void history_match(const history_list *list, catalog_segment *segments, size_t count);
/* The history of the spool that has this path in it, or NULL. */
history *history_above(const history_list *list, const char *path);
/* Adds what its spool evicted before it was archived. */
void history_add_gaps(history *from, gap_list *to);
/* Of its gaps with that cause, within [since, until). */
time_span history_gap(history *in, int cause, int64_t since, int64_t until);

/* Whether it has all of that filter's range, or all but the last minutes of a long one. */
bool history_suffices(const history *of, const filter *only);
/* The finest level that it has for that time. */
int history_level_at(const history *of, int64_t time);

#endif
