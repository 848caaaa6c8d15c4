#include "analysis/explanation.h"

#define TAIL_GRAIN 0.2
#define STORY_GRAIN 0.1

explanation explanation_of_tails(const analysis *a, size_t limit, const catalog *from, const filter *only)
{
	endpoint_list ranked = cohorts_rank_tails(a->requests);
	explanation found = {
		.further = ranked.count - MIN(limit, ranked.count), .too_few = a->requests->endpoints.count - ranked.count};
	ranked.count -= found.further;
	if (ranked.count) {
		found.cohorts = cohorts_read(a->data, ranked, NULL, from, only);
	}
	ARRAY_EACH (pair, found.cohorts.pairs) {
		ARRAY_PUSH(found.all, contrast_new(&found.cohorts, pair, CONTRAST_EXTRA, TAIL_GRAIN));
	}
	ARRAY_FREE(ranked);
	return found;
}

/* `subject` is of the profile `names`. */
static explanation explanation_of_request(
	const analysis *a, const profile *names, const profile_request *subject, const catalog *from, const filter *only)
{
	string_id name = profile_add_string(a->p, profile_string(names, subject->endpoint));
	name = map_get(&a->data->folded, name) ? (string_id) map_get(&a->data->folded, name) : name;
	request_id id = request_id_of(subject);
	explanation found = {0};
	ARRAY_EACH (each, a->requests->endpoints) {
		if (each->name == name) {
			found.cohorts = cohorts_read(a->data, (endpoint_list){&(const endpoint *){each}, 1, 1}, &id, from, only);
		}
	}
	ARRAY_EACH (pair, found.cohorts.pairs) {
		if (pair->members[SLOW].count) {
			ARRAY_PUSH(found.all, contrast_new(&found.cohorts, pair, CONTRAST_STORY, STORY_GRAIN));
		}
	}
	return found;
}

void explanation_free(explanation *of)
{
	ARRAY_EACH (each, of->all) {
		ARRAY_FREE(each->causes);
	}
	ARRAY_FREE(of->all);
	cohorts_free(&of->cohorts);
}

story story_new(const analysis *a, const catalog *from, const filter *only)
{
	story found = {0};
	if (!only->request_text || !a->slowest.count) {
		return found;
	}
	filter others = *only;
	others.request_text = NULL;
	aggregate_shape shape = {.keeps = KEEP_OVERVIEW | KEEP_NAMES};
	found.usual = analysis_new(reader_aggregate(&shape, from, &others, READER_PROGRESS), TYPE_WALL);
	found.explanation = explanation_of_request(&found.usual, a->p, a->slowest.items->request, from, &others);
	return found;
}

void story_free(story *of)
{
	explanation_free(&of->explanation);
	analysis_free(&of->usual);
}
