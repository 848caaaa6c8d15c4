#include "analysis/contrast.h"

#include <math.h>
#include <string.h>

#include "analysis/call_tree.h"
#include "analysis/own_code.h"
#include "store/site.h"

#define GRAINS_PER_LEAST 5
/* A smaller difference, as a share of an ordinary request, is not worth explaining. */
#define EXTRA_SHARE_MIN 0.2
/* In samples, over all slow requests. Chance alone would put fewer anywhere. */
#define EXTRA_SAMPLES_MIN 2

typedef struct {
	const cohorts *in;
	profile *p;
	contrast result;
	contrast_subject subject;
	frame_id collecting, compiling;
	map names; /* by operation */
	call_tree tree; /* of the samples that are CAUSE_CODE */
	uint32_t *heads; /* by node: the nearest one on its way to the root that is a cause */
	frame_id *sites; /* by head */
	double *selves; /* by node: the part of the subject that is its own */
	intern_table keys; /* the index of a cause */
} builder;

static cause_kind kind_of(const builder *b, const timeline_sample *sample)
{
	frame_id leaf = b->p->stacks.items[sample->stack].frame;
	return sample->kind == SONDE_SAMPLE_QUEUE ? CAUSE_QUEUE
		: sample->operation                   ? CAUSE_OPERATION
		: leaf == b->collecting               ? CAUSE_GC
		: leaf == b->compiling                ? CAUSE_COMPILATION
											  : CAUSE_CODE;
}

/* By stack: the time of the slow requests in `self`, and of the ordinary ones in `total`. */
static ranking sum_code(const builder *b)
{
	ranking stacks = {0};
	for (int which = ORDINARY; which < COHORTS; which++) {
		ARRAY_EACH (member, b->result.pair->members[which]) {
			ARRAY_EACH (sample, (*member)->samples) {
				if (kind_of(b, sample) == CAUSE_CODE) {
					ranking_row *row = ranking_at(&stacks, sample->stack);
					*(which == SLOW ? &row->self : &row->total) += sample->duration;
				}
			}
		}
	}
	return stacks;
}

static double per_request(const builder *b, int which, int64_t sum)
{
	return (double) sum / (double) MAX(b->result.pair->members[which].count, 1);
}

static double size_of(const builder *b, double slow, double ordinary)
{
	return b->subject == CONTRAST_STORY ? slow : slow - ordinary;
}

/* From the leaves up, a node is a cause as soon as enough has gathered in it. What is smaller goes on to its caller. */
static void choose_heads(builder *b, const ranking *stacks, double least)
{
	const call_tree *tree = &b->tree;
	double *gathered = memory_alloc(tree->count, sizeof(*gathered));
	ARRAY_EACH (row, stacks->rows) {
		gathered[tree->nodes[row->key]] +=
			size_of(b, per_request(b, SLOW, row->self), per_request(b, ORDINARY, row->total));
	}
	b->selves = memcpy(memory_alloc(tree->count, sizeof(*gathered)), gathered, tree->count * sizeof(*gathered));
	for (size_t node = tree->count - 1; node; node--) {
		gathered[tree->items[node].parent] += gathered[node] < least ? gathered[node] : 0;
	}
	b->heads = memory_alloc(tree->count, sizeof(*b->heads));
	for (uint32_t node = 1; node < tree->count; node++) {
		b->heads[node] = gathered[node] < least ? b->heads[tree->items[node].parent] : node;
	}
	free(gathered);
}

/* A node stands for all lines of its function, so the slow requests' time chooses among them. */
static void choose_sites(builder *b, const ranking *stacks)
{
	own_code own = {.p = b->p};
	ranking lines = {0};
	ARRAY_EACH (row, stacks->rows) {
		stack_id stack = (stack_id) row->key;
		uint32_t head = b->heads[b->tree.nodes[stack]];
		while (head && b->tree.nodes[stack] != head) {
			stack = profile_stack_parent(b->p, stack);
		}
		ranking_at(&lines, MAP_KEY(head, head ? own_code_site(&own, stack) : 0))->self += row->self;
	}
	ranking_sort_by_self(&lines);
	b->sites = memory_alloc(b->tree.count, sizeof(*b->sites));
	ARRAY_EACH (line, lines.rows) {
		frame_id *site = &b->sites[KEY_HIGH(line->key)];
		*site = *site ? *site : KEY_LOW(line->key);
	}
	ranking_free(&lines);
	own_code_free(&own);
}

static void divide_code(builder *b, double least)
{
	ranking stacks = sum_code(b);
	cells present = {0};
	ARRAY_EACH (row, stacks.rows) {
		cells_add(&present, (cell){{.stack = (stack_id) row->key}, {1}});
	}
	b->tree = call_tree_new(b->p, &present, (measure){1, 0}, CALLS_BY_FUNCTION);
	choose_heads(b, &stacks, least);
	choose_sites(b, &stacks);
	cells_free(&present);
	ranking_free(&stacks);
}

static string_id name_of(builder *b, cause_kind kind, uint32_t what)
{
	static const char *const names[] = {[CAUSE_CODE] = "other code",
		[CAUSE_GC] = "garbage collection",
		[CAUSE_COMPILATION] = "compilation",
		[CAUSE_QUEUE] = "waiting for a CPU"};
	return kind == CAUSE_OPERATION ? (string_id) map_get(&b->names, what)
								   : profile_add_string(b->p, what ? site_short_name(b->p, what) : names[kind]);
}

/* `what` is an operation, a function or 0. */
static uint32_t cause_of(builder *b, cause_kind kind, uint32_t what, frame_id site)
{
	uint32_t key[] = {kind, what, site}, index = intern_add(&b->keys, key, sizeof(key));
	if (index == b->result.causes.count) {
		ARRAY_PUSH(b->result.causes,
			(cause){kind, name_of(b, kind, what), kind == CAUSE_OPERATION ? what : 0, site, .start = INT64_MAX});
	}
	return index;
}

/* One request's time, by the index of its cause. */
typedef struct {
	ranking times;
	int which;
	int64_t start;
} account;

static void charge(builder *b, account *to, uint32_t index, int64_t start, int64_t time, int64_t calls)
{
	cause *charged = &b->result.causes.items[index];
	ranking_at(&to->times, index)->self += time;
	charged->time[to->which] += per_request(b, to->which, time);
	charged->calls[to->which] += per_request(b, to->which, calls);
	charged->start = to->which == SLOW && time > 0 ? MIN(charged->start, MAX(start - to->start, 0)) : charged->start;
}

static void add_sample(builder *b, account *to, const timeline_sample *sample)
{
	cause_kind kind = kind_of(b, sample);
	frame_id asker = sample->operation ? (frame_id) map_get(&b->in->operations.askers, sample->stack) : 0;
	int64_t start = sample->time - sample->duration;
	if (kind == CAUSE_QUEUE && asker && map_get(&b->names, sample->operation)) {
		/* The call's clock ran meanwhile, through no fault of its own. */
		charge(b, to, cause_of(b, CAUSE_OPERATION, sample->operation, asker), start, -sample->duration, 0);
	}
	if (kind != CAUSE_OPERATION) {
		uint32_t head = kind == CAUSE_CODE ? b->heads[b->tree.nodes[sample->stack]] : 0;
		uint32_t index = cause_of(b, kind, call_tree_function(&b->tree, head), b->sites[head]);
		b->result.causes.items[index].self = fmax(b->result.causes.items[index].self, b->selves[head]);
		charge(b, to, index, start, sample->duration, 0);
	}
}

static void find_lead(builder *b, const account *of, int64_t duration)
{
	cause *lead = NULL;
	double most = fmax((double) duration - b->result.durations[ORDINARY], 0) / 2;
	ARRAY_EACH (row, of->times.rows) {
		double extra = (double) row->self - b->result.causes.items[row->key].time[ORDINARY];
		if (extra > most) {
			most = extra;
			lead = &b->result.causes.items[row->key];
		}
	}
	if (lead) {
		lead->leads++;
		lead->lead_time += llround(most);
	}
}

/* The ordinary requests must come first. */
static void add_request(builder *b, int which, const timeline *of)
{
	account own = {.which = which, .start = of->request.start};
	ARRAY_EACH (run, of->runs) {
		frame_id asker = (frame_id) map_get(&b->in->operations.askers, run->stack);
		int64_t waited = MIN(run->duration, run->end - run->start); /* less, where calls overlap */
		charge(b, &own, cause_of(b, CAUSE_OPERATION, run->operation, asker), run->start, waited, run->count);
	}
	ARRAY_EACH (sample, of->samples) {
		add_sample(b, &own, sample);
	}
	if (which == SLOW) {
		find_lead(b, &own, of->request.duration);
	}
	ranking_free(&own.times);
}

static int most_extra_first(const void *left, const void *right)
{
	const cause *a = left, *b = right;
	int order = COMPARE(cause_extra(b), cause_extra(a));
	return order ? order : COMPARE(MAP_KEY(a->name, a->site), MAP_KEY(b->name, b->site));
}

static int earliest_first(const void *left, const void *right)
{
	const cause *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : most_extra_first(a, b);
}

static bool is_distinct(const builder *b)
{
	const contrast *of = &b->result;
	double extra = of->durations[SLOW] - of->durations[ORDINARY];
	time_weights all = profile_weights(b->p, types[TYPE_WALL].measure);
	return of->pair->members[ORDINARY].count && extra >= EXTRA_SHARE_MIN * of->durations[ORDINARY] &&
		extra * (double) of->pair->members[SLOW].count >= EXTRA_SAMPLES_MIN * weights_grain(&all);
}

static void keep_notable(builder *b, double least)
{
	b->result.distinct = is_distinct(b);
	b->result.causes.count = b->result.distinct || b->subject == CONTRAST_STORY ? b->result.causes.count : 0;
	size_t kept = 0;
	ARRAY_EACH (each, b->result.causes) {
		each->time[ORDINARY] = fmax(each->time[ORDINARY], 0);
		if (size_of(b, each->time[SLOW], each->time[ORDINARY]) >= least) {
			b->result.causes.items[kept++] = *each;
		}
	}
	b->result.causes.count = kept;
	ARRAY_SORT(b->result.causes, b->subject == CONTRAST_STORY ? earliest_first : most_extra_first);
}

contrast contrast_new(const cohorts *in, const cohort_pair *pair, contrast_subject subject, double grain)
{
	profile *p = in->data->p;
	builder b = {in, p, {.pair = pair}, subject, profile_add_marker(p, SONDE_MARKER_GC),
		.compiling = profile_add_marker(p, SONDE_MARKER_COMPILE)};
	ARRAY_EACH (cost, in->operations.all) {
		*map_at(&b.names, cost->id) = cost->name;
	}
	for (int which = ORDINARY; which < COHORTS; which++) {
		ARRAY_EACH (member, pair->members[which]) {
			b.result.durations[which] += per_request(&b, which, (*member)->request.duration);
		}
	}
	b.result.usual_extra = b.result.durations[SLOW] - b.result.durations[ORDINARY];
	if (pair->members[SLOW].count > 1) {
		const timeline *const *slow = pair->members[SLOW].items;
		b.result.usual_extra -= per_request(&b, SLOW, slow[0]->request.duration - slow[1]->request.duration);
	}
	double least = fmax(grain * (subject == CONTRAST_STORY ? b.result.durations[SLOW] : b.result.usual_extra), 1);
	divide_code(&b, least);
	for (int which = ORDINARY; which < COHORTS; which++) {
		ARRAY_EACH (member, pair->members[which]) {
			add_request(&b, which, *member);
		}
	}
	keep_notable(&b, least / GRAINS_PER_LEAST);
	intern_free(&b.keys);
	map_free(&b.names);
	call_tree_free(&b.tree);
	free(b.heads);
	free(b.sites);
	free(b.selves);
	return b.result;
}
