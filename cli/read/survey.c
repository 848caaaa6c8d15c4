/* The first pass over a process: its metadata, and the last state of each request. */
#include "history/schema.h"
#include "read/reading.h"
#include "util/text.h"

#define META_KEYS_MAX 256

static void survey_meta(reading *r, cursor *body)
{
	cursor key = cursor_take(body, cursor_at_most(body, SONDE_STRING_MAX));
	if (body->bad || r->meta_final) {
		return;
	}
	profile_label entry = {profile_add_bytes(r->profile, key.at, cursor_left(&key)), 0};
	entry.value = profile_add_bytes(r->profile, body->at, cursor_left(body));
	size_t at = 0;
	while (at < r->meta.count && r->meta.items[at].key != entry.key) {
		at++;
	}
	if (at < META_KEYS_MAX) {
		*ARRAY_AT(r->meta, at) = entry;
		r->meta_changed = true;
	}
}

void survey_apply_meta(reading *r)
{
	profile *p = r->profile;
	profile_label labels[META_KEYS_MAX];
	size_t count = 0;
	for (size_t i = 0; i < r->meta.count; i++) {
		profile_label entry = r->meta.items[i];
		const char *key = profile_string(p, entry.key);
		if (text_starts_with(key, SONDE_META_LABEL)) {
			labels[count++] = (profile_label){profile_add_string(p, key + strlen(SONDE_META_LABEL)), entry.value};
		} else if (strcmp(key, "service") == 0 || strcmp(key, "env") == 0 || strcmp(key, "version") == 0) {
			labels[count++] = entry;
		}
	}
	r->segment->meta = profile_add_labels(p, 0, r->meta.items, r->meta.count);
	r->segment->labels = profile_add_labels(p, 0, labels, count);
	r->meta_changed = false;
}

static void survey_request(reading *r, cursor *body)
{
	dictionary *d = &r->dictionary;
	profile_request request = {.segment = r->segment};
	request.thread = cursor_number(body);
	request.id = cursor_number(body);
	uint64_t kind = cursor_number(body), flags = cursor_number(body);
	request.kind = kind <= SONDE_REQUEST_JOB ? (sonde_request_kind) kind : SONDE_REQUEST_JOB;
	request.in_worker = flags & SONDE_REQUEST_HTTP;
	request.kind = request.in_worker ? SONDE_REQUEST_WEB : request.kind;
	request.finished = flags & SONDE_REQUEST_FINISHED;
	request.hooked = flags & SONDE_REQUEST_HOOKED;
	request.had_jobs = r->stored && (flags & CASE_HAD_JOBS);
	request.singled_out = r->stored && r->stored->singled_out;
	request.start = r->segment->start + cursor_offset(body);
	request.duration = cursor_duration(body);
	request.response_duration = cursor_duration(body);
	request.cpu = cursor_duration(body);
	request.peak_memory = cursor_amount(body);
	request.status = (uint32_t) cursor_number(body);
	uint32_t endpoint = DICTIONARY_REFERENCE(body, d->strings), labels = DICTIONARY_REFERENCE(body, d->labels);
	if (body->bad || !request.id) {
		return;
	}

	if (!r->labels_used) {
		survey_apply_meta(r);
		r->labels_used = true;
	}
	request.endpoint = dictionary_string(d, endpoint);
	request.labels = dictionary_labels(d, labels, r->segment->labels, request.endpoint);
	request.span = d->labels.items[labels].span;
	uint64_t *place = map_at(&r->request_places, request.id);
	if (!*place) {
		*place = r->requests.count + 1;
	}
	known_request *known = ARRAY_AT(r->requests, *place - 1);
	request.had_jobs |= known->request.had_jobs;
	*known = (known_request){request, r->position};
}

void survey_record(reading *r, uint64_t kind, cursor *body)
{
	switch (kind) {
		case SONDE_RECORD_STRING:
		case SONDE_RECORD_LABELS:
			dictionary_define(&r->dictionary, kind, body);
			break;
		case SONDE_RECORD_META:
			survey_meta(r, body);
			break;
		case SONDE_RECORD_REQUEST:
			if (r->in_range) {
				survey_request(r, body);
			}
			break;
		case SONDE_RECORD_END:
			r->segment->exited = cursor_number(body) == SONDE_END_EXITED;
			break;
		default:
			break;
	}
}
