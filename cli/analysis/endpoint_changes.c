#include "analysis/endpoint_changes.h"

#include <string.h>

/* Where an operation was called on one side. */
typedef struct {
	const spread_request *request;
	const stratum *endpoint;
	int64_t calls;
	bool scattered; /* in more than one request */
} whereabouts;

static void locate(whereabouts (*found)[SIDES], const comparison *c, const stratum *group)
{
	for (int which = BEFORE; which < SIDES; which++) {
		ARRAY_EACH (request, group->requests[which]) {
			ARRAY_EACH (item, **request) {
				if (spread_item_is_of(item, c->by_operation.what)) {
					whereabouts *at = &found[c->by_operation.starts[which][item->operation]][which];
					at->scattered |=
						(at->request && at->request != *request) || MIN((*request)->weight, item->value) > 1;
					at->request = *request;
					at->endpoint = group;
					at->calls += item->value;
				}
			}
		}
	}
}

/* What is done once, such as connecting or creating a schema, falls to whichever test comes first. */
static bool has_moved(const whereabouts at[SIDES])
{
	return !at[BEFORE].scattered && !at[AFTER].scattered && at[BEFORE].calls == at[AFTER].calls &&
		at[BEFORE].endpoint != at[AFTER].endpoint;
}

/* Which calls end up there depends on timing, so it is no one operation. */
static bool is_overflow(const comparison *c, operation_id id)
{
	return strcmp(profile_string(c->names, profile_operation_at(c->names, id)->text), SONDE_LABEL_OVERFLOW) == 0;
}

/* Marks each side's operations that say nothing about the endpoint that they are in. Whether one on a file is recorded
 * depends on timing, and on which test first loads a class. */
static void choose_ignored(endpoint_changes *to, const comparison *c, bool with_files, bool *const ignored[SIDES])
{
	whereabouts(*found)[SIDES] = memory_alloc(c->operations.count, sizeof(*found));
	for (size_t i = 0; i < c->strata.endpoints; i++) {
		locate(found, c, &c->strata.compared.items[i]);
	}
	ARRAY_EACH (each, c->strata.unmatched) {
		locate(found, c, each);
	}
	for (operation_id id = 1; id < c->operations.count; id++) {
		const operation_pair *pair = &c->operations.items[id];
		bool is_unsure = pair->kind == SONDE_OPERATION_FILE && !with_files;
		to->without_files |= is_unsure;
		for (int which = BEFORE; which < SIDES; which++) {
			if (pair->costs[which]) {
				ignored[which][pair->costs[which]->id] = is_unsure || (has_moved(found[id]) && !is_overflow(c, id));
			}
		}
	}
	free((void *) found);
}

static void add_kinds(endpoint_change *to, const comparison *c, const estimates *calls)
{
	ARRAY_EACH (part, calls->met) {
		difference *kind = &to->kinds[c->operations.items[*part].kind];
		kind->expected = kind->before += calls->parts[*part].before;
		kind->after += calls->parts[*part].after;
		kind->real = to->verdict.whole.real;
	}
}

static int most_changed_first(const void *left, const void *right)
{
	const endpoint_change *a = left, *b = right;
	double of_a = a->verdict.change, of_b = b->verdict.change;
	int order = COMPARE(of_b > 0, of_a > 0);
	order = order ? order : COMPARE(fabs(of_b), fabs(of_a));
	order = order ? order : COMPARE(b->verdict.whole.after, a->verdict.whole.after);
	return order ? order : COMPARE(a->endpoint, b->endpoint);
}

endpoint_changes endpoint_changes_new(const comparison *c, bool with_files)
{
	endpoint_changes found = {0};
	bool counts_calls = c->sides->type == TYPE_OPERATIONS && c->operations.count, *ignored[SIDES];
	for (int which = BEFORE; which < SIDES; which++) {
		ignored[which] = memory_alloc(c->sides[which].p->operations.entries.count, sizeof(bool));
	}
	if (counts_calls) {
		choose_ignored(&found, c, with_files, ignored);
	}
	judge by = judge_new(c, (const bool *[SIDES]){ignored[BEFORE], ignored[AFTER]});
	for (size_t i = 0; i < c->strata.endpoints; i++) {
		const stratum *each = &c->strata.compared.items[i];
		endpoint_change change = {each, .verdict = verdict_new(&by, (scope){&c->strata, each, 1}, c->strata.endpoints)};
		ARRAY_FREE(change.verdict.functions);
		if (counts_calls) {
			add_kinds(&change, c, &by.calls);
		}
		found.grown += change.verdict.change > 0;
		found.fallen += change.verdict.change < 0;
		found.unjudged += verdict_gate(&change.verdict, 0) == GATE_UNJUDGED;
		ARRAY_PUSH(found.all, change);
	}
	ARRAY_SORT(found.all, most_changed_first);
	judge_free(&by);
	free(ignored[BEFORE]);
	free(ignored[AFTER]);
	return found;
}

void endpoint_changes_free(endpoint_changes *of)
{
	ARRAY_EACH (each, of->all) {
		verdict_free(&each->verdict);
	}
	ARRAY_FREE(of->all);
}

size_t endpoint_changes_failures(const endpoint_changes *of, double limit)
{
	size_t count = 0;
	while (count < of->grown && verdict_gate(&of->all.items[count].verdict, limit) == GATE_FAILED) {
		count++;
	}
	return count;
}

gate_result endpoint_changes_gate(const endpoint_changes *of, double limit)
{
	if (endpoint_changes_failures(of, limit)) {
		return GATE_FAILED;
	}
	return of->unjudged == of->all.count ? GATE_UNJUDGED : GATE_PASSED;
}
