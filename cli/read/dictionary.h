/* One segment's dictionaries. An entry is added to the profile only when something uses it, so that reading the end
 * of a segment costs little more than skipping its start. Private to the reader. */
#ifndef SONDE_READ_DICTIONARY_H
#define SONDE_READ_DICTIONARY_H

#include "read/cursor.h"
#include "read/known_name.h"
#include "store/visitor.h"
#include "util/buffer.h"

/* In each entry, `id` is the profile's, and 0 until it is needed. Other references are the segment's own.
 *
 * Hashes are of the content, so they are the same in every segment. Workers define the same stacks over and over, and
 * finding one by its hash takes one cache miss, where the trie takes several and needs all its names. The chance that
 * any two of ten million stacks share a hash is 1 in 300,000. */
typedef struct {
	uint64_t hash; /* 0 until it is needed */
	size_t offset;
	uint32_t length;
	string_id id;
} local_string;

typedef struct {
	profile_function fields;
	known_name known; /* empty unless the profile wants it */
} local_function;

typedef struct {
	uint32_t function, line;
	uint32_t template_line; /* only for a verbatim profile */
	frame_id id;
} local_location;

typedef struct {
	uint64_t hash;
	uint32_t parent, location, depth;
	stack_id id;
} local_stack;

typedef struct {
	size_t first_pair, pair_count;
	profile_span span;
	/* The last use, which the next one nearly always repeats. */
	labels_id base, id;
	string_id endpoint;
} local_labels;

typedef struct {
	profile_operation fields;
	operation_id id;
} local_operation;

typedef struct {
	profile *profile;
	string_id endpoint_key;
	bool stackless; /* see profile_visitor: any reference to a stack is then in range */
	bool stored; /* of history, whose strings have been repaired, and so may be longer */
	bool has_templates; /* without any, a location need not wait for its function to come into the cache */
	map stacks_by_hash; /* depth and id of those in use, over all segments */
	map frames_by_hash, functions_by_hash; /* likewise their ids */
	buffer text;
	ARRAY(local_string) strings;
	ARRAY(local_function) functions;
	ARRAY(local_location) locations;
	/* Apart from their entries, so that they stay in the cache while millions of stacks go by. */
	ARRAY(uint64_t) function_hashes, location_hashes;
	ARRAY(local_stack) stacks;
	ARRAY(local_labels) labels;
	ARRAY(profile_label) pairs;
	ARRAY(local_operation) operations;
} dictionary;

/* Empties the dictionary for the next segment. It starts zeroed. */
void dictionary_reset(dictionary *d, profile *p, bool stored);
void dictionary_free(dictionary *d);
/* Ignores records that define nothing. */
void dictionary_define(dictionary *d, uint64_t kind, cursor *body);

/* Reads a reference to an entry of d->strings, d->stacks and so on. */
#define DICTIONARY_REFERENCE(body, table) ((uint32_t) cursor_at_most(body, (table).count - 1))

string_id dictionary_string(dictionary *d, uint32_t local);
operation_id dictionary_operation(dictionary *d, uint32_t local);
/* The empty stack becomes [php]. */
stack_id dictionary_stack(dictionary *d, uint32_t local);
/* Starts to load what dictionary_stack will need. Asking for several before using any lets their misses overlap. */
static inline void dictionary_prefetch_stack(const dictionary *d, uint32_t local)
{
	__builtin_prefetch(&d->stacks.items[d->stackless ? 0 : local].id);
}

/* The set `base`, with the entry's labels and the endpoint. */
labels_id dictionary_labels(dictionary *d, uint32_t local, labels_id base, string_id endpoint);

#endif
