/* What has been taken from the spool, and what is still to be sent; docs/agent.md gives the file's format.
 *
 * A batch's requests are stored before the state that names them and moves the cursors, and that is replaced in one
 * step. A request's file is deleted when the server has answered. So a kill at any point loses nothing, and repeats
 * at most the requests that were under way. */
#ifndef SONDE_SHIP_STATE_H
#define SONDE_SHIP_STATE_H

#include <jansson.h>
#include <stdbool.h>

#include "ship/backends/dates.h"
#include "format/format.h"
#include "util/buffer.h"
#include "util/intern.h"

#define STATE_VERSION 1

/* Times are nanoseconds since 1970. */
typedef struct {
	uint8_t id[SONDE_ID_SIZE], process_id[SONDE_ID_SIZE];
	json_int_t sequence;
	json_int_t taken, length; /* bytes that are in batches, and bytes seen */
	json_int_t heap_from, heap_to; /* the last range that held a live heap */
	bool ended, growing;
	json_int_t missing_since; /* or 0 */
} state_cursor;

typedef struct {
	json_int_t batch, number;
	char *content_type, *about;
	bool gzipped;
	json_int_t start, size;
	json_int_t failures;
	json_int_t strikes; /* failures that came although others got through since the one before */
	json_int_t delivered_then; /* the state's count at the last failure */
	json_int_t refused; /* when the server last had no room for its series, or 0 */
	bool done;
} state_request;

typedef struct {
	json_int_t cuts; /* how often the number of label values has been cut */
	json_int_t batch, time; /* the last batch before the last cut, and when that was */
} state_crowding;

typedef struct {
	const char *backend;
	ARRAY(state_cursor) cursors;
	intern_table cursor_ids;
	ARRAY(size_t) cursor_places; /* by interned id: an index + 1 */
	ARRAY(state_request) requests; /* oldest first */
	json_t *ranges; /* of each batch that has requests, by its number */
	json_int_t batches, delivered; /* counts, ever */
	json_int_t scanned; /* when the spool was last listed */
	json_int_t not_before; /* from Retry-After */
	dates dates;
	state_crowding crowding;
} state;

/* NULL if the segment is unknown. The pointer holds until a cursor is added. */
state_cursor *state_find_cursor(state *in, const uint8_t id[SONDE_ID_SIZE]);
state_cursor *state_add_cursor(state *to, const state_cursor *cursor);
/* Notes a range of the latest batch. */
void state_add_range(state *to, const uint8_t id[SONDE_ID_SIZE], int64_t from, int64_t end);
/* Whether a request that waits was made from this segment, among others. */
bool state_awaits(const state *in, const uint8_t id[SONDE_ID_SIZE]);

/* Leaves out requests that are done, and cursors of segments that were deleted long before the last scan. */
void state_encode(const state *of, buffer *to);
/* Fills a zeroed state whose backend is set. Returns NULL, or what is wrong with the text. */
const char *state_decode(state *into, const buffer *text);
void state_free(state *of);

#endif
