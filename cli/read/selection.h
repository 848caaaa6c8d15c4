/* A filter at work in one read. Each label set, function and stack is judged once. Private to the reader. */
#ifndef SONDE_READ_SELECTION_H
#define SONDE_READ_SELECTION_H

#include "read/filter.h"
#include "store/pattern.h"
#include "store/visitor.h"

typedef struct {
	const char *option, *text;
	pattern *pattern;
	uint8_t mark;
	bool matched;
} selection_rule;

typedef struct {
	stack_id shown; /* without the hidden frames */
	uint8_t marks;
} selection_verdict;

typedef struct {
	profile *profile;
	filter filter;
	ARRAY(profile_label) labels;
	ARRAY(selection_rule) rules;
	ARRAY(uint8_t) label_verdicts, function_marks;
	ARRAY(selection_verdict) stack_verdicts;
	bool judges_requests, request_verdict;
	/* Tell the request that the verdict is of. */
	const profile_segment *judged_segment;
	uint64_t judged_id;

	/* How far anything got, to say which filter left nothing. */
	time_span seen;
	bool passed_time, passed_request, passed_labels, tried_stack, passed_stack;
} selection;

void selection_init(selection *s, profile *p, const filter *only);
void selection_free(selection *s);
/* Takes over how far `from` got, which read into another profile. */
void selection_merge(selection *into, const selection *from, const profile_ids *ids);
void selection_warn_of_no_match(const selection *s);
/* The slow halves of selection_labels and selection_stack. */
bool selection_judge_labels(selection *s, labels_id labels, const profile_segment *segment, bool of_request);
stack_id selection_judge_stack(selection *s, stack_id stack);

static inline bool selection_has_time(const selection *s, int64_t start, int64_t end)
{
	return (!s->filter.since || end >= s->filter.since) && (!s->filter.until || start < s->filter.until);
}

/* Callers ask the next four in this order, and stop at the first no. */
static inline bool selection_time(selection *s, int64_t start, int64_t end)
{
	time_span_include(&s->seen, start, end);
	bool passes = selection_has_time(s, start, end);
	s->passed_time |= passes;
	return passes;
}

static inline bool selection_request(selection *s, const profile_request *request)
{
	if (s->judges_requests && request && (request->id != s->judged_id || request->segment != s->judged_segment)) {
		s->judged_id = request->id;
		s->judged_segment = request->segment;
		s->request_verdict = filter_passes_request(&s->filter, s->profile, request);
	}
	bool passes = !s->judges_requests || (request && s->request_verdict);
	s->passed_request |= passes;
	return passes;
}

static inline bool selection_labels(selection *s, labels_id labels, const profile_segment *segment)
{
	return !s->labels.count || selection_judge_labels(s, labels, segment, false);
}

/* The labels `operation.kind` and `io.kind` choose among a request's samples, which stay figures per request. */
static inline bool selection_labels_of_request(selection *s, const profile_request *request)
{
	return !s->labels.count || selection_judge_labels(s, request->labels, request->segment, true);
}

/* The stack to charge, or 0 to drop the sample. */
static inline stack_id selection_stack(selection *s, stack_id stack)
{
	return s->rules.count ? selection_judge_stack(s, stack) : stack;
}

#endif
