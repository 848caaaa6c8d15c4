/* All JSON is built with jansson. These write it. Each takes over the values that it is given. */
#ifndef SONDE_OUTPUT_JSON_H
#define SONDE_OUTPUT_JSON_H

#include <jansson.h>
#include <stdio.h>

#include "store/visitor.h"

/* For json_pack's "I". */
#define INT(value) ((json_int_t) (value))

/* As ASCII, so that no name can reach a terminal as a control sequence. */
void write_json(json_t *value, FILE *to, size_t flags);
/* The object, with the members of another. */
json_t *joined_json(json_t *object, json_t *more);
json_t *site_json(const profile *p, frame_id frame);
json_t *labels_json(const profile *p, labels_id labels);
/* Hexadecimal, or NULL. */
json_t *trace_id_json(const profile_span *span);

/* A document with lists that are too long to hold. They are the empty lists of a skeleton, which has no user's text. */
typedef struct {
	FILE *to;
	char *skeleton;
	const char *rest;
	size_t count; /* in the current list */
} list_stream;

/* Starts the first list. */
list_stream list_stream_open(json_t *skeleton, FILE *to);
void list_stream_add(list_stream *stream, json_t *item);
void list_stream_next_list(list_stream *stream);
void list_stream_close(list_stream *stream);

#endif
