/* What the rules for findings share. */
#ifndef SONDE_FINDERS_SEARCH_H
#define SONDE_FINDERS_SEARCH_H

#include "analysis/finding.h"
#include "analysis/own_code.h"
#include "read/reader.h"

typedef struct {
	const analysis *a;
	profile *p;
	const catalog *from;
	const filter *only;
	own_code own;
	/* The endpoints whose time is judged, by name. A worker's own run is not among them: what it does between its jobs
	 * keeps nobody waiting. */
	map endpoints;
	int64_t requests, duration; /* of those */
	findings found;
} search;

search search_new(const analysis *a, const catalog *from, const filter *only);
void search_free(search *s);

/* NULL if its time is not judged. */
const endpoint *search_endpoint(const search *s, string_id name);
string_id search_endpoint_name(const search *s, labels_id labels);
/* Of all time that is judged. */
double search_share(const search *s, int64_t time);
/* Takes over its texts, and fills in its owner. One with a time and no weight gets its share of all time. */
void search_add(search *s, finding added);

/* An endpoint in a sentence, in quotes if it could pass for a word of that. The caller frees it. */
char *search_name(const search *s, string_id name);
/* "per request to GET /cart", "per run of import.php" or "in import.php". The caller frees it. */
char *search_per(const search *s, const endpoint *of);
/* "WORDS 'VALUE'", as for a finding's command. The caller frees it. */
char *search_command(const char *words, const char *value);
/* The same, for that endpoint alone. */
char *search_endpoint_command(const search *s, const char *words, string_id name);
/* An operation's name, short enough for a sentence. The caller frees it. */
char *search_brief(const char *name);

#endif
