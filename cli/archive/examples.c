#include "archive/examples.h"

#include "archive/case_writer.h"
#include "archive/tally.h"
#include "read/reader.h"

/* Hours of samples. A longer request is not kept. */
#define RECORDS_SIZE_MAX (8 << 20)

typedef struct {
	database *db;
	profile *p;
	const case_list *chosen;
	map places; /* by lot: the index + 1 */
	case_writer *writers; /* by index; one without a profile has not begun */
	ARRAY(size_t) open; /* in the current process */
} collection;

static size_t place_of(const collection *in, const profile_request *request)
{
	return map_get(&in->places, tally_lot(request->segment, request->id));
}

static bool is_wanted(const void *in, const profile *p, const profile_request *request)
{
	return place_of(in, request);
}

/* NULL once it is too large. */
static case_writer *writer_of(collection *in, const profile_request *request)
{
	size_t index = place_of(in, request) - 1;
	case_writer *writer = &in->writers[index];
	if (!writer->p) {
		const case_row *row = &in->chosen->items[index];
		*writer = case_writer_new(in->p, &row->segment);
		profile_request own = *request;
		own.had_jobs = row->request.had_jobs;
		case_write_request(writer, &own);
		ARRAY_PUSH(in->open, index);
	}
	return case_writer_size(writer) <= RECORDS_SIZE_MAX ? writer : NULL;
}

static void on_sample(void *in, const profile_sample *sample)
{
	case_writer *writer = kind_is_in(sample->kind, HEAP_KINDS) ? NULL : writer_of(in, sample->request);
	if (writer) {
		case_write_sample(writer, sample);
	}
}

static void on_request(void *in, const profile_request *request)
{
	writer_of(in, request);
}

static void on_event(void *in, const profile_event *event)
{
	case_writer *writer = writer_of(in, event->request);
	if (writer) {
		case_write_event(writer, event);
	}
}

/* A request that had stopped may have gone on after all. */
static void forget_earlier(database *db, const case_row *row)
{
	DATABASE_RUN(db, "DELETE FROM cases WHERE role = ? AND start BETWEEN ? AND ? AND process = ? AND number = ?",
		NUMBER(CASE_REQUEST), NUMBER(row->request.start - NS_PER_MS), NUMBER(row->request.start + NS_PER_MS),
		BYTES(row->segment.process_id, SONDE_ID_SIZE), NUMBER(row->request.id));
}

static void on_process_end(void *context, const profile_segment *last)
{
	collection *in = context;
	ARRAY_EACH (index, in->open) {
		bool whole = case_writer_size(&in->writers[*index]) <= RECORDS_SIZE_MAX;
		buffer records = case_writer_finish(&in->writers[*index]);
		forget_earlier(in->db, &in->chosen->items[*index]);
		if (whole) {
			cases_insert(in->db, in->p, &in->chosen->items[*index], &records);
		}
		buffer_free(&records);
	}
	in->open.count = 0;
}

/* The segments that hold a part of a chosen request. Samples can be dated a moment outside it. */
static catalog segments_of(const case_list *chosen, const catalog *spool)
{
	intern_table processes = {0};
	ARRAY(time_span) spans = {0};
	ARRAY_EACH (row, *chosen) {
		uint32_t process = intern_add(&processes, row->segment.process_id, SONDE_ID_SIZE);
		time_span_include(ARRAY_AT(spans, process), row->request.start - NS_PER_SECOND,
			row->request.start + row->request.duration + NS_PER_SECOND);
	}
	catalog found = {0};
	ARRAY_EACH (each, spool->segments) {
		uint32_t process = intern_add(&processes, each->process_id, SONDE_ID_SIZE);
		time_span times = scan_times(each);
		if (process < spans.count && times.last >= spans.items[process].first &&
			times.first <= spans.items[process].last) {
			catalog_segment whole = *each;
			whole.from = spans.items[process].first > each->archived.times.last ? each->archived.taken : 0;
			whole.to = whole.length;
			ARRAY_PUSH(found.segments, whole);
		}
	}
	ARRAY_FREE(spans);
	intern_free(&processes);
	return found;
}

void examples_store(database *db, profile *p, const case_list *chosen, const catalog *spool)
{
	collection in = {db, p, chosen, .writers = memory_alloc(chosen->count, sizeof(case_writer))};
	for (size_t i = 0; i < chosen->count; i++) {
		*map_at(&in.places, tally_lot(&chosen->items[i].segment, chosen->items[i].request.id)) = i + 1;
	}
	catalog segments = segments_of(chosen, spool);
	profile_visitor visitor = {
		&in, .sample = on_sample, .request = on_request, .event = on_event, .process_end = on_process_end};
	reader_read(p, &segments, &(filter){.wants_request = is_wanted, .context = &in}, &visitor, 0);
	catalog_free(&segments);
	free(in.writers);
	ARRAY_FREE(in.open);
	map_free(&in.places);
}
