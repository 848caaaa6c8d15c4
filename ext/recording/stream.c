#include "stream.h"

uint32_t sonde_stream_labels(sonde_stream *stream, const sonde_buffer *labels)
{
	return sonde_segment_labels(&stream->output->segment, (const sonde_labels_message *) labels->bytes, labels->length);
}

static uint32_t operation_id(sonde_stream *stream, uint64_t word)
{
	uint32_t slot = sonde_operation_slot(word);
	const sonde_shape_message *shape = slot < stream->site_slots_used ? stream->sites[slot].shape : NULL;

	if (slot < SONDE_OPERATION_KINDS) {
		return sonde_segment_overflow(&stream->output->segment, slot);
	}
	return shape && sonde_operation_word(shape, slot) == word ? sonde_segment_operation(&stream->output->segment, shape)
															  : 0;
}

sonde_sample sonde_stream_sample_at(sonde_stream *stream, int kind, const sonde_place *place)
{
	return (sonde_sample){
		.kind = kind,
		.stamp = place->stamp,
		.labels = sonde_stream_labels(stream, &place->labels),
		.stack = sonde_segment_stack(&stream->output->segment, place->stack ? place->stack : stream->output->unsampled),
		.operation = place->operation ? operation_id(stream, place->operation) : 0,
	};
}

void sonde_stream_write(sonde_stream *stream, const sonde_sample *sample)
{
	bool timed = (sample->kind & SONDE_SAMPLE_KIND_MASK) >= SONDE_SAMPLE_OPERATION;

	if (sample->values[0] > 0 || (timed && (sample->values[1] > 0 || sample->values[2] > 0))) {
		sonde_segment_sample(&stream->output->segment, stream->feed->tid, sample);
		SONDE_STORE(stream->output->samples, SONDE_LOAD(stream->output->samples) + 1);
	}
}

void sonde_place_keep(sonde_stream *stream, sonde_place *kept, const sonde_place *place)
{
	sonde_node_assign(&stream->output->stacks, &kept->stack, place->stack);
	kept->stamp = place->stamp;
	kept->operation = place->operation;
	sonde_buffer_replace(&kept->labels, place->labels.bytes, place->labels.length);
}
