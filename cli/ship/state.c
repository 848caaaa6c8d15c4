#include "ship/state.h"

#include <inttypes.h>
#include <string.h>

#include "util/units.h"

/* A deleted segment is remembered for a while, in case it was only unreadable. One without an end is remembered for
 * longer: its idle process may yet write the next, which must not look like a gap. */
#define MEMORY_OF_ENDED (3600 * NS_PER_SECOND)
#define MEMORY_OF_OTHERS (MEMORY_OF_ENDED * 24 * 7)

/* Dates meet when batches cover the same moments, and those follow each other closely. */
#define DATES_KEPT 1024

#define ID_DIGITS ((size_t) SONDE_ID_SIZE * 2)
#define HEAD_FORMAT "{si ss sI sI sI sI so so}"
#define REQUEST_FORMAT "{sI sI ss ss sb sI sI sI sI sI}"
#define CROWDING_FORMAT "{sI sI sI}"
#define CURSOR_FORMAT "[ssIIIIIbbI]"

typedef struct {
	char text[ID_DIGITS + 1];
} key_text;

static key_text hex_of(const uint8_t id[SONDE_ID_SIZE])
{
	static const char digits[] = "0123456789abcdef";
	key_text hex = {0};
	for (size_t i = 0; i < ID_DIGITS; i++) {
		hex.text[i] = digits[i % 2 ? id[i / 2] & 15 : id[i / 2] >> 4];
	}
	return hex;
}

static bool parse_id(uint8_t id[SONDE_ID_SIZE], const char *hex)
{
	if (strlen(hex) != ID_DIGITS || strspn(hex, "0123456789abcdef") != ID_DIGITS) {
		return false;
	}
	for (size_t i = 0; i < SONDE_ID_SIZE; i++) {
		id[i] = (uint8_t) strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
	}
	return true;
}

static key_text batch_key(int64_t batch)
{
	key_text key;
	snprintf(key.text, sizeof(key.text), "%" PRId64, batch);
	return key;
}

state_cursor *state_find_cursor(state *in, const uint8_t id[SONDE_ID_SIZE])
{
	uint32_t key = intern_add(&in->cursor_ids, id, SONDE_ID_SIZE);
	size_t place = *ARRAY_AT(in->cursor_places, key);
	return place ? &in->cursors.items[place - 1] : NULL;
}

state_cursor *state_add_cursor(state *to, const state_cursor *cursor)
{
	uint32_t key = intern_add(&to->cursor_ids, cursor->id, SONDE_ID_SIZE);
	ARRAY_PUSH(to->cursors, *cursor);
	*ARRAY_AT(to->cursor_places, key) = to->cursors.count;
	return &to->cursors.items[to->cursors.count - 1];
}

void state_add_range(state *to, const uint8_t id[SONDE_ID_SIZE], int64_t from, int64_t end)
{
	if (!to->ranges) {
		to->ranges = json_object();
	}
	key_text batch = batch_key(to->batches);
	if (!json_object_get(to->ranges, batch.text)) {
		json_object_set_new(to->ranges, batch.text, json_object());
	}
	json_t *range = json_pack("[II]", (json_int_t) from, (json_int_t) end);
	json_object_set_new(json_object_get(to->ranges, batch.text), hex_of(id).text, range);
}

bool state_awaits(const state *in, const uint8_t id[SONDE_ID_SIZE])
{
	key_text segment = hex_of(id);
	int64_t checked = 0;
	for (size_t i = 0; i < in->requests.count; i++) {
		const state_request *request = &in->requests.items[i];
		if (!request->done && request->batch != checked) {
			checked = request->batch;
			if (json_object_get(json_object_get(in->ranges, batch_key(checked).text), segment.text)) {
				return true;
			}
		}
	}
	return false;
}

static int append(const char *bytes, size_t length, void *to)
{
	buffer_add(to, bytes, length);
	return 0;
}

static void add_line(buffer *to, json_t *value)
{
	json_dump_callback(value, append, to, JSON_COMPACT);
	buffer_add_byte(to, '\n');
	json_decref(value);
}

static json_t *encode_request(const state_request *r)
{
	json_t *value = json_pack(REQUEST_FORMAT, "batch", r->batch, "number", r->number, "content_type", r->content_type,
		"about", r->about, "gzipped", r->gzipped, "start", r->start, "size", r->size, "failures", r->failures,
		"strikes", r->strikes, "delivered_then", r->delivered_then);
	if (r->refused) {
		json_object_set_new(value, "refused", json_integer(r->refused));
	}
	return value;
}

static json_t *encode_dates(const dates *of)
{
	json_t *given = json_array();
	for (size_t i = of->given.count > DATES_KEPT ? of->given.count - DATES_KEPT : 0; i < of->given.count; i++) {
		json_array_append_new(given, json_integer(of->given.items[i]));
	}
	return json_pack("{sI so}", "phase", (json_int_t) of->phase, "given", given);
}

void state_encode(const state *of, buffer *to)
{
	json_t *requests = json_array(), *ranges = json_object();
	for (size_t i = 0; i < of->requests.count; i++) {
		const state_request *r = &of->requests.items[i];
		if (!r->done) {
			json_array_append_new(requests, encode_request(r));
			key_text batch = batch_key(r->batch);
			json_object_set(ranges, batch.text, json_object_get(of->ranges, batch.text));
		}
	}
	json_t *head = json_pack(HEAD_FORMAT, "version", STATE_VERSION, "to", of->backend, "batches", of->batches,
		"delivered", of->delivered, "scanned", of->scanned, "not_before", of->not_before, "requests", requests,
		"ranges", ranges);
	if (of->dates.phase) {
		json_object_set_new(head, "dates", encode_dates(&of->dates));
	}
	const state_crowding *cut = &of->crowding;
	if (cut->cuts) {
		json_object_set_new(
			head, "crowding", json_pack(CROWDING_FORMAT, "cuts", cut->cuts, "batch", cut->batch, "time", cut->time));
	}
	add_line(to, head);

	/* A line for each, because a spool of short-lived processes has too many for one tree in memory. */
	size_t lines = 0;
	for (size_t i = 0; i < of->cursors.count; i++) {
		const state_cursor *c = &of->cursors.items[i];
		if (!c->missing_since || of->scanned - c->missing_since < (c->ended ? MEMORY_OF_ENDED : MEMORY_OF_OTHERS)) {
			add_line(to,
				json_pack(CURSOR_FORMAT, hex_of(c->id).text, hex_of(c->process_id).text, c->sequence, c->taken,
					c->length, c->heap_from, c->heap_to, c->ended, c->growing, c->missing_since));
			lines++;
		}
	}
	add_line(to, json_pack("{sI}", "cursors", (json_int_t) lines));
}

static bool decode_request(state *into, json_t *value)
{
	state_request r = {0};
	const char *content_type, *about;
	int gzipped;
	if (json_unpack(value, REQUEST_FORMAT, "batch", &r.batch, "number", &r.number, "content_type", &content_type,
			"about", &about, "gzipped", &gzipped, "start", &r.start, "size", &r.size, "failures", &r.failures,
			"strikes", &r.strikes, "delivered_then", &r.delivered_then)) {
		return false;
	}
	r.content_type = memory_strdup(content_type);
	r.about = memory_strdup(about);
	r.gzipped = gzipped;
	r.refused = json_integer_value(json_object_get(value, "refused"));
	ARRAY_PUSH(into->requests, r);
	return true;
}

static bool decode_cursor(state *into, json_t *value)
{
	state_cursor c = {0};
	const char *id, *process_id;
	int ended, growing;
	if (json_unpack(value, CURSOR_FORMAT, &id, &process_id, &c.sequence, &c.taken, &c.length, &c.heap_from, &c.heap_to,
			&ended, &growing, &c.missing_since) ||
		!parse_id(c.id, id) || !parse_id(c.process_id, process_id) || c.taken < 0 || c.length < c.taken) {
		return false;
	}
	c.ended = ended;
	c.growing = growing;
	state_add_cursor(into, &c);
	return true;
}

static bool decode_dates(dates *into, json_t *value)
{
	json_int_t phase = 0;
	json_t *given = NULL;
	if (value && json_unpack(value, "{sI so}", "phase", &phase, "given", &given)) {
		return false;
	}
	into->phase = phase;
	for (size_t i = 0; i < json_array_size(given); i++) {
		dates_note(into, json_integer_value(json_array_get(given, i)));
	}
	return phase >= 0 && phase <= DATES_PHASES;
}

static bool decode_crowding(state_crowding *into, json_t *value)
{
	return !value ||
		!json_unpack(value, CROWDING_FORMAT, "cuts", &into->cuts, "batch", &into->batch, "time", &into->time);
}

static const char damaged[] = "is damaged; without it, all that the spool still holds is sent again";

static const char *decode_head(state *into, json_t *head)
{
	if (json_integer_value(json_object_get(head, "version")) > STATE_VERSION) {
		return "has a newer version than this sonde reads; upgrade sonde";
	}
	int version;
	const char *backend;
	json_t *requests, *ranges;
	if (json_unpack(head, HEAD_FORMAT, "version", &version, "to", &backend, "batches", &into->batches, "delivered",
			&into->delivered, "scanned", &into->scanned, "not_before", &into->not_before, "requests", &requests,
			"ranges", &ranges) ||
		version != STATE_VERSION || !json_is_array(requests) || !json_is_object(ranges) ||
		!decode_dates(&into->dates, json_object_get(head, "dates")) ||
		!decode_crowding(&into->crowding, json_object_get(head, "crowding"))) {
		return damaged;
	}
	if (strcmp(backend, into->backend) != 0) {
		return "is that of another back end; give each its own --state";
	}
	into->ranges = json_incref(ranges);
	for (size_t i = 0; i < json_array_size(requests); i++) {
		if (!decode_request(into, json_array_get(requests, i))) {
			return damaged;
		}
	}
	return NULL;
}

const char *state_decode(state *into, const buffer *text)
{
	const char *start = buffer_text(text), *problem = NULL;
	bool complete = false;
	for (const char *line = start; *line && !problem;) {
		size_t length = strcspn(line, "\n");
		json_t *value = json_loadb(line, length, 0, NULL);
		json_t *count = json_object_get(value, "cursors");
		complete = json_is_integer(count) && json_integer_value(count) == (json_int_t) into->cursors.count;
		if (line == start) {
			problem = decode_head(into, value);
		} else if (!complete && !decode_cursor(into, value)) {
			problem = damaged;
		}
		json_decref(value);
		line += length + strspn(line + length, "\r\n");
	}
	return problem || complete ? problem : damaged;
}

void state_free(state *of)
{
	for (size_t i = 0; i < of->requests.count; i++) {
		free(of->requests.items[i].content_type);
		free(of->requests.items[i].about);
	}
	ARRAY_FREE(of->requests);
	ARRAY_FREE(of->cursors);
	ARRAY_FREE(of->cursor_places);
	intern_free(&of->cursor_ids);
	json_decref(of->ranges);
	dates_free(&of->dates);
	*of = (state){0};
}
