#include "stream.h"

uint32_t sonde_stream_labels(sonde_stream *stream, const sonde_buffer *labels)
{
	return sonde_segment_labels(&stream->output->segment, (const sonde_labels_message *) labels->bytes, labels->length);
}

sonde_sample sonde_stream_sample_at(sonde_stream *stream, int kind, const sonde_place *place)
{
	return (sonde_sample){
		.kind = kind,
		.stamp = place->stamp,
		.labels = sonde_stream_labels(stream, &place->labels),
		.stack = sonde_segment_stack(&stream->output->segment, place->stack ? place->stack : stream->output->unsampled),
	};
}

void sonde_stream_write(sonde_stream *stream, const sonde_sample *sample)
{
	if (sample->values[0] > 0) {
		sonde_segment_sample(&stream->output->segment, stream->feed->tid, sample);
		SONDE_STORE(stream->output->samples, SONDE_LOAD(stream->output->samples) + 1);
	}
}

void sonde_place_keep(sonde_stream *stream, sonde_place *kept, const sonde_place *place)
{
	sonde_node_assign(&stream->output->stacks, &kept->stack, place->stack);
	kept->stamp = place->stamp;
	sonde_buffer_replace(&kept->labels, place->labels.bytes, place->labels.length);
}
