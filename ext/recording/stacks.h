/* The writer's functions and stacks, shared and counted, so that memory follows what is still referred to: the rings'
 * function slots and the live heap. Writer thread only. */
#ifndef SONDE_STACKS_H
#define SONDE_STACKS_H

#include "message.h"

typedef struct sonde_shared {
	struct sonde_shared *next;
	uint64_t hash; /* of the content, which it stands for */
	uint32_t references;
	uint32_t line;
} sonde_shared;

typedef struct {
	sonde_shared shared;
	uint32_t checksum; /* of a template's source, or 0 */
	uint16_t kind;
	uint16_t lengths[SONDE_PARTS];
	char text[];
} sonde_function;

/* A stack: one frame on top of its parent. NULL is the empty stack. */
typedef struct sonde_node {
	sonde_shared shared;
	struct sonde_node *parent;
	sonde_function *function;
} sonde_node;

typedef struct {
	sonde_shared *buckets[4096];
} sonde_stacks;

/* These return a new reference, or NULL when memory runs out. */
sonde_function *sonde_function_define(sonde_stacks *stacks, const sonde_function_message *message);
sonde_node *sonde_node_push(sonde_stacks *stacks, sonde_node *parent, sonde_function *function, uint32_t line);
/* For a frame that is no code. */
sonde_node *sonde_node_named(sonde_stacks *stacks, sonde_node *parent, sonde_function_kind kind, sonde_text name);
sonde_node *sonde_node_marker(sonde_stacks *stacks, const char *name);

void sonde_function_release(sonde_stacks *stacks, sonde_function *function);
/* Makes *holder refer to node, which may be NULL, and releases what it held. */
void sonde_node_assign(sonde_stacks *stacks, sonde_node **holder, sonde_node *node);

sonde_text sonde_function_part(const sonde_function *function, int part);
/* The name to show for a class; `buffer` has SONDE_STRING_MAX bytes. */
sonde_text sonde_class_name(sonde_text name, char *buffer);
sonde_text sonde_closure_name(sonde_text path, uint32_t line, char *buffer);

#endif
