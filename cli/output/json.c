#include "output/json.h"

#include <string.h>

#include "store/site.h"
#include "util/text.h"

void write_json(json_t *value, FILE *to, size_t flags)
{
	json_dumpf(value, to, flags | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
	json_decref(value);
}

json_t *joined_json(json_t *object, json_t *more)
{
	json_object_update_new(object, more);
	return object;
}

json_t *labels_json(const profile *p, labels_id labels)
{
	json_t *object = json_object();
	profile_labels set = profile_labels_at(p, labels);
	ARRAY_EACH (label, set) {
		json_object_set_new(object, profile_string(p, label->key), json_string(profile_string(p, label->value)));
	}
	return object;
}

json_t *trace_id_json(const profile_span *span)
{
	buffer text = {0};
	text_add_hex(&text, span->trace_id, span->has_trace ? sizeof(span->trace_id) : 0);
	json_t *id = json_string(text.data);
	buffer_free(&text);
	return id;
}

list_stream list_stream_open(json_t *skeleton, FILE *to)
{
	list_stream stream = {to, .skeleton = json_dumps(skeleton, JSON_COMPACT)};
	json_decref(skeleton);
	stream.rest = stream.skeleton;
	list_stream_next_list(&stream);
	return stream;
}

void list_stream_add(list_stream *stream, json_t *item)
{
	fputs(stream->count++ ? ",\n" : "\n", stream->to);
	write_json(item, stream->to, JSON_COMPACT);
}

void list_stream_next_list(list_stream *stream)
{
	const char *inside = strstr(stream->rest, "[]") + 1;
	fwrite(stream->rest, 1, (size_t) (inside - stream->rest), stream->to);
	stream->rest = inside;
	stream->count = 0;
}

void list_stream_close(list_stream *stream)
{
	fprintf(stream->to, "\n%s\n", stream->rest);
	free(stream->skeleton);
}

json_t *site_json(const profile *p, frame_id frame)
{
	const profile_function *function = site_function(p, frame);
	return json_pack("{ss? ss? sI}", "function", profile_text(p, function->name), "file",
		profile_text(p, function->file), "line", INT(profile_frame_at(p, frame)->line));
}
