/* Which part of the recordings to read. A zeroed filter passes everything. It holds no state of a read, and borrows
 * its texts, so it may be copied and changed. */
#ifndef SONDE_READ_FILTER_H
#define SONDE_READ_FILTER_H

#include "store/request_id.h"
#include "util/buffer.h"

#define FILTER_REPEATS_MAX 32

typedef struct {
	const char *items[FILTER_REPEATS_MAX];
	size_t count;
} filter_list;

typedef struct {
	/* Nanoseconds since 1970; 0 for no bound. Samples and snapshots are in [since, until); requests and events
	 * overlap it. */
	int64_t since, until;
	int64_t alive_since; /* a process that has nothing from then on has no samples of heaps */
	int64_t slower_than, faster_than; /* of the request's duration */
	filter_list statuses; /* each a list of codes, in which x stands for any digit; any may match */
	const char *request_text; /* as typed, or NULL */
	request_id request;
	/* Any thread may ask it, and nothing outside requests passes it. */
	bool (*wants_request)(const void *context, const profile *p, const profile_request *request);
	const void *context;
	filter_list labels; /* KEY=VALUE. Every key must match, with any of the values given for it. */
	filter_list focus, ignore, hide; /* patterns; they apply to samples, heap entries and waits */
} filter;

/* Each ends the command with a usage message if the text is wrong. `name` is the option, for that message. */
void filter_list_add(filter_list *to, const char *name, const char *text);
void filter_add_label(filter *to, const char *name, const char *text);
void filter_add_pattern(filter_list *to, const char *name, const char *text);
void filter_add_status(filter *to, const char *name, const char *text);
void filter_set_request(filter *to, const char *name, const char *text);
/* Either text may be NULL. */
void filter_set_times(filter *to, const char *since, const char *until);

bool filter_is_set(const filter *of);
/* False if it asks for other values of that label. */
bool filter_allows(const filter *only, const char *key, const char *value);
/* As options, or "". The caller frees it. */
char *filter_describe(const filter *of);
/* Appends the same as shell words, each after a space. */
void filter_add_words(buffer *to, const filter *of);

/* Whether any part of it is about the request as a whole, and whether those parts pass one. */
bool filter_judges_requests(const filter *of);
bool filter_passes_request(const filter *only, const profile *p, const profile_request *request);
/* Those parts as options. The caller frees it. */
char *filter_describe_requests(const filter *of);

#endif
