#include "requests.h"
#include "arena.h"
#include "live_heap.h"

static void write_record(sonde_stream *stream, const sonde_known_request *known, const sonde_request_message *request)
{
	sonde_segment *segment = &stream->output->segment;
	uint32_t endpoint =
		sonde_segment_label_value(segment, sonde_text_of("endpoint"), sonde_buffer_text(&known->endpoint));
	uint32_t labels = sonde_stream_labels(stream, &known->labels);

	SONDE_NUMBERS(&segment->body, stream->feed->tid, request->stamp.request, request->kind, request->flags,
		sonde_segment_time(segment, request->stamp.time), sonde_microseconds(request->duration),
		sonde_microseconds(request->response_duration), sonde_microseconds(request->cpu), request->peak_memory,
		request->status, endpoint, labels);
	sonde_segment_record(segment, SONDE_RECORD_REQUEST);
}

void sonde_requests_add(sonde_stream *stream, uint32_t slot, const sonde_request_message *message, sonde_text endpoint,
	const sonde_buffer *labels)
{
	sonde_known_request **place = &stream->requests[slot];
	bool finished = message->flags & SONDE_REQUEST_FINISHED;

	stream->request = *message;
	if (!*place && !(*place = sonde_arena_allocate(sizeof(**place)))) {
		SONDE_ADD(stream->feed->counters[SONDE_DROPPED_REQUESTS], finished);
		return;
	}
	sonde_known_request *known = *place;
	stream->request_slots_used = SONDE_MAX(stream->request_slots_used, slot + 1);
	known->message = *message;
	sonde_buffer_replace(&known->endpoint, endpoint.bytes, endpoint.length);
	sonde_buffer_replace(&known->labels, labels->bytes, labels->length);
	if (finished) {
		write_record(stream, known, message);
		sonde_live_heap_name_blocks(stream, known);
		stream->requests_finished++;
		stream->output->segment.at_stake[SONDE_DROPPED_REQUESTS]++;
	}
}

/* That of a suspended request is as the thread last told it. */
static int64_t cpu_so_far(sonde_feed *feed, const sonde_request_message *request)
{
	if (atomic_load(&feed->request) != request->stamp.request) {
		return request->cpu;
	}
	int64_t used = sonde_feed_times(feed).cpu - atomic_load(&feed->cpu_of_others);
	return atomic_load(&feed->request) == request->stamp.request ? SONDE_MAX(used, request->cpu) : request->cpu;
}

/* The feed says which are open, since the message of an end may have been dropped. */
void sonde_requests_write_open(sonde_stream *stream)
{
	for (uint32_t slot = 0; slot < SONDE_MIN(stream->request_slots_used, SONDE_REQUEST_SLOTS); slot++) {
		const sonde_known_request *known = stream->requests[slot];
		if (!known || (known->message.flags & SONDE_REQUEST_FINISHED)) {
			continue;
		}
		sonde_request_message request = known->message;
		request.cpu = cpu_so_far(stream->feed, &request);
		if (request.stamp.request == atomic_load(&stream->feed->open_requests[slot])) {
			request.duration = sonde_now() - request.stamp.time;
			request.response_duration = request.response_duration ? request.response_duration : request.duration;
			write_record(stream, known, &request);
		}
	}
}

void sonde_requests_free(sonde_stream *stream)
{
	for (uint32_t slot = 0; slot < stream->request_slots_used; slot++) {
		if (stream->requests[slot]) {
			sonde_buffer_free(&stream->requests[slot]->endpoint);
			sonde_buffer_free(&stream->requests[slot]->labels);
			sonde_arena_free(stream->requests[slot]);
		}
	}
}
