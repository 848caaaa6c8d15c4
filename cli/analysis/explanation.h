/* Why requests were slow: the tails of endpoints, or one request, beside ordinary requests. */
#ifndef SONDE_ANALYSIS_EXPLANATION_H
#define SONDE_ANALYSIS_EXPLANATION_H

#include "analysis/analysis.h"
#include "analysis/contrast.h"

typedef struct {
	cohorts cohorts;
	ARRAY(contrast) all;
	size_t further, too_few; /* endpoints that were left out: for the limit, and for having no tail */
} explanation;

/* `a` was read from `from` with `only`, and must outlive the result. */
explanation explanation_of_tails(const analysis *a, size_t limit, const catalog *from, const filter *only);
void explanation_free(explanation *of);

/* One request, beside the others of its endpoint. */
typedef struct {
	analysis usual; /* of all requests */
	explanation explanation; /* has one contrast, or none if no request is named or found */
} story;

/* Of the slowest request that the filter names. `a` is what it left. */
story story_new(const analysis *a, const catalog *from, const filter *only);
void story_free(story *of);

#endif
