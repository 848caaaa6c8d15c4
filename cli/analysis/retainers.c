#include "analysis/retainers.h"

#include <math.h>
#include <string.h>

#include "analysis/own_code.h"
#include "analysis/path_tree.h"
#include "store/site.h"
#include "util/buffer.h"

#define OUTSIDE "[outside the heap]"

#define ROW_BYTES_MIN (4 << 10)
#define ROWS_MAX 500 /* so a row has at least this part of the whole */
/* A step that multiplies the number of values by so much is a fan: the elements of a list, or the links of a chain. */
#define FAN_MIN 8
#define DOMINANT 0.75
#define SHARED_MIN 0.1
#define ENDPOINT_SHARE 0.8
#define ENDPOINT_SAMPLES_MIN 3

static const struct {
	const char *path, *meaning;
} remainders[] = {
	{SONDE_MARKER_CODE, "compiled code and classes"},
	{SONDE_MARKER_CALL_STACK, "frames of running functions"},
	{SONDE_MARKER_ENGINE_TABLES, "PHP's own tables"},
	{SONDE_MARKER_CYCLES, "garbage that awaits the collector"},
	{SONDE_MARKER_UNEXPLAINED, "no path leads to it"},
	{SONDE_MARKER_OTHER_PATHS, "each too small for a row"},
	{OUTSIDE, "growth in libraries' own memory"},
};

typedef struct {
	int64_t fan; /* the values of the fan that the node is, or is part of; else 0 */
	bool may_keep;
	int64_t gathered;
	uint32_t row;
} node_role;

typedef struct {
	uint32_t node;
	ranking sharers, sites, endpoints; /* bytes in `self`; for an endpoint, its samples in `total` */
} row_evidence;

typedef struct {
	path_tree tree;
	const path_node *nodes;
	node_role *roles;
	retainers found;
	ARRAY(row_evidence) evidence; /* by row */
} cutting;

static uint32_t add_row(cutting *c, uint32_t node, const char *remainder)
{
	retainer row = {.has_growth = c->found.paired > 0};
	for (size_t i = 0; remainder && i < COUNT_OF(remainders); i++) {
		row.meaning = strcmp(remainders[i].path, remainder) == 0 ? remainders[i].meaning : row.meaning;
	}
	if (remainder) {
		row.meaning = row.meaning ? row.meaning : "";
		row.path = memory_strdup(remainder);
		row.brief_path = memory_strdup(remainder);
		row.stack = c->nodes[node].stack;
	}
	ARRAY_PUSH(c->found.all, row);
	ARRAY_PUSH(c->evidence, (row_evidence){.node = node});
	return (uint32_t) c->found.all.count - 1;
}

static double factor_of(const cutting *c, uint32_t node)
{
	return (double) c->nodes[node].values / (double) MAX(c->nodes[c->nodes[node].parent].values, 1);
}

/* All that is beyond a fan belongs to its elements, and so to its row. An element that is the only one of its kind in
 * each heap, such as a service in a container, starts afresh. */
static void find_fans(cutting *c)
{
	for (uint32_t at = 1; at < c->tree.nodes.count; at++) {
		const path_node *node = &c->nodes[at];
		int64_t above = c->roles[node->parent].fan;
		if (node->kind == SONDE_FUNCTION_MARKER || above == INT64_MAX) {
			c->roles[at].fan = INT64_MAX;
		} else if (above && node->values > c->found.heaps) {
			c->roles[at].fan = above;
		} else {
			c->roles[at].may_keep = node->kind == SONDE_FUNCTION_STEP;
			c->roles[at].fan = factor_of(c, at) >= FAN_MIN ? node->values : 0;
		}
	}
}

/* From the leaves up: a node gets a row when enough has gathered in it, and what is smaller goes on to its parent. */
static void choose_rows(cutting *c)
{
	int64_t least = MAX(ROW_BYTES_MIN, c->found.bytes / ROWS_MAX);
	add_row(c, 0, SONDE_MARKER_OTHER_PATHS);
	for (uint32_t at = (uint32_t) c->tree.nodes.count - 1; at; at--) {
		const path_node *node = &c->nodes[at];
		node_role *role = &c->roles[at];
		sum_add(&role->gathered, node->bytes);
		if (node->kind == SONDE_FUNCTION_MARKER && !node->parent) {
			const char *name = profile_string(c->tree.p, path_tree_name(&c->tree, at));
			role->row = strcmp(name, SONDE_MARKER_OTHER_PATHS) == 0 ? 0 : add_row(c, at, name);
		} else if (role->may_keep && role->gathered >= least) {
			role->row = add_row(c, at, NULL);
		} else {
			sum_add(&c->roles[node->parent].gathered, role->gathered);
		}
	}
	for (uint32_t at = 1; at < c->tree.nodes.count; at++) {
		node_role *role = &c->roles[at];
		role->row = role->row ? role->row : c->roles[c->nodes[at].parent].row;
		sum_add(&c->found.all.items[role->row].bytes, c->nodes[at].bytes);
		sum_add(&c->found.all.items[role->row].growth, c->nodes[at].growth);
	}
}

static void add_class(const cutting *c, retainer *to, uint32_t node)
{
	function_id class = profile_stack_leaf(c->tree.p, c->nodes[node].stack)->function;
	for (size_t i = 0; i < RETAINER_CLASSES_MAX; i++) {
		if (!to->classes[i] || to->classes[i] == class) {
			to->classes[i] = class;
			return;
		}
	}
}

/* The classes that a step leads to, the heaviest first. */
static void add_classes(const cutting *c, retainer *to, uint32_t step)
{
	ranking classes = {0};
	for (uint32_t at = step + 1; at < c->tree.nodes.count; at++) {
		const path_node *node = &c->nodes[at];
		if (node->parent == step && node->kind == SONDE_FUNCTION_CLASS && node->total >= to->bytes / 10) {
			ranking_at(&classes, at)->self = node->total;
		}
	}
	ranking_sort_by_self(&classes);
	ARRAY_EACH (each, classes.rows) {
		add_class(c, to, (uint32_t) each->key);
	}
	ranking_free(&classes);
}

/* A row's path goes on along the way that most of its bytes take: to a wider fan, or to the first objects that there
 * are many of. A closure is only a wrapper of those. */
static uint32_t follow(const cutting *c, retainer *row, uint32_t from)
{
	uint32_t end = from;
	double widest = MAX(factor_of(c, from), FAN_MIN), least = DOMINANT * (double) row->bytes;
	for (uint32_t at = c->nodes[from].heaviest_child;
		 at && c->roles[at].row == c->roles[from].row && (double) c->nodes[at].total >= least;
		 at = c->nodes[at].heaviest_child) {
		if (c->nodes[at].kind == SONDE_FUNCTION_STEP && factor_of(c, at) > widest) {
			widest = factor_of(c, at);
			end = at;
		} else if (c->nodes[at].kind == SONDE_FUNCTION_CLASS && c->nodes[at].values / FAN_MIN >= c->found.heaps) {
			end = c->nodes[at].parent;
			add_class(c, row, at);
			if (strcmp(profile_string(c->tree.p, path_tree_name(&c->tree, at)), "Closure") != 0) {
				break;
			}
			least = (1 - DOMINANT) * (double) row->bytes;
		}
	}
	return end;
}

static void name_row(const cutting *c, retainer *row, uint32_t node)
{
	if (row->meaning) {
		for (uint32_t at = node + 1; node && at < c->tree.nodes.count; at++) {
			bool holds_objects = c->roles[at].row == c->roles[node].row && c->nodes[at].kind == SONDE_FUNCTION_CLASS;
			sum_add(&row->count, holds_objects ? c->nodes[at].values : 0);
		}
	} else {
		node = follow(c, row, node);
		row->stack = c->nodes[node].stack;
		row->count = c->nodes[node].values;
		row->path = path_tree_spell(&c->tree, node, false);
		row->brief_path = path_tree_spell(&c->tree, node, true);
	}
	if (node) {
		add_classes(c, row, node);
	}
}

/* A row is shared if its values are. So is one that fills a value with just two holders, though that says less, and
 * counts for less. A single object with many holders is a service, which says nothing. */
static void weigh_sharing(cutting *c, const profile_sharing *sharing)
{
	uint32_t at = path_tree_find(&c->tree, sharing->path), other = path_tree_find(&c->tree, sharing->other);
	const path_node *shared = &c->nodes[at];
	bool has_two_holders = sharing->references <= sharing->values;
	if (!at || (shared->kind == SONDE_FUNCTION_CLASS && shared->values <= c->found.heaps && !has_two_holders)) {
		return;
	}
	double bytes = (double) shared->total * fmin((double) sharing->values / (double) MAX(shared->values, 1), 1);
	uint32_t row = c->roles[at].row;
	for (uint32_t below = at; below && (double) c->nodes[below].total >= DOMINANT * (double) shared->total;
		 below = c->nodes[below].heaviest_child) {
		row = c->roles[below].row;
	}
	bytes *= row == c->roles[at].row ? 1 : 2 * SHARED_MIN;
	if (c->roles[other].row != row && !path_tree_is_under(&c->tree, other, at)) {
		sum_add(&ranking_at(&c->evidence.items[row].sharers, other)->self, (int64_t) fmin(bytes, 1e18));
	}
}

static void weigh_origin(cutting *c, own_code *own, const profile_origin *origin)
{
	row_evidence *to = &c->evidence.items[c->roles[path_tree_find(&c->tree, origin->path)].row];
	ranking_row *endpoint = ranking_at(&to->endpoints, origin->endpoint);
	sum_add(&endpoint->self, origin->bytes);
	endpoint->total++;
	sum_add(&ranking_at(&to->sites, own_code_site(own, origin->stack))->self, origin->bytes);
}

/* Frees the ranking. `share` gets the heaviest row's. */
static ranking_row heaviest(ranking *of, double *share)
{
	double whole = 0;
	ranking_sort_by_self(of);
	ARRAY_EACH (row, of->rows) {
		whole += (double) row->self;
	}
	ranking_row first = of->rows.count ? of->rows.items[0] : (ranking_row){0};
	*share = whole > 0 ? (double) first.self / whole : 0;
	ranking_free(of);
	return first;
}

static void judge_evidence(const cutting *c, retainer *row, row_evidence *from)
{
	double share;
	ranking_row sharer = heaviest(&from->sharers, &share), site = heaviest(&from->sites, &share);
	ranking_row endpoint = heaviest(&from->endpoints, &share);
	if (row->meaning && strcmp(row->path, SONDE_MARKER_CYCLES) != 0 &&
		strcmp(row->path, SONDE_MARKER_UNEXPLAINED) != 0) {
		return;
	}
	if (sharer.key && (double) sharer.self >= SHARED_MIN * (double) row->bytes) {
		row->shared_with = path_tree_spell(&c->tree, (uint32_t) sharer.key, false);
	}
	row->site = (frame_id) site.key;
	row->endpoint = share >= ENDPOINT_SHARE && endpoint.total >= ENDPOINT_SAMPLES_MIN ? (string_id) endpoint.key : 0;
}

static void add_outside(cutting *c, const thread_retentions *threads, size_t count)
{
	retainer *row = NULL;
	for (const thread_retentions *each = threads; count && each < threads + count; each++) {
		if (each->last.outside < 0) {
			continue;
		}
		if (!row) {
			uint32_t place = add_row(c, 0, OUTSIDE);
			row = &c->found.all.items[place];
			row->has_growth = false;
		}
		sum_add(&row->bytes, each->last.outside);
		if (each->paired && each->first.outside >= 0) {
			row->has_growth = true;
			sum_add(&row->growth, each->last.outside - each->first.outside);
		}
	}
}

static void find_rates(retainers *of, const thread_retentions *threads, size_t count)
{
	ranking jobs = {0};
	for (const thread_retentions *each = threads; count && each < threads + count; each++) {
		if (each->paired) {
			const profile_heap *first = &each->first.paths.heap, *last = &each->last.paths.heap;
			sum_add(&of->duration, last->time - first->time);
			of->later_jobs += each->later_jobs;
		}
		ARRAY_EACH (row, each->jobs.rows) {
			ranking_at(&jobs, row->key)->self += row->self;
			of->jobs += row->self;
		}
	}
	ARRAY_EACH (row, of->all) {
		int64_t own = row->endpoint && !ranking_get(&jobs, 0).self ? ranking_get(&jobs, row->endpoint).self : 0;
		double units = of->jobs ? (double) (own ? own : of->jobs) : (double) of->duration / NS_PER_SECOND;
		row->per_endpoint = own > 0;
		row->rate = units > 0 ? (double) row->growth / units : 0;
	}
	ranking_free(&jobs);
}

static int largest_first(const void *left, const void *right)
{
	const retainer *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : strcmp(a->path, b->path);
}

static void free_row(retainer *of)
{
	free(of->path);
	free(of->brief_path);
	free(of->shared_with);
}

retainers retainers_new(profile *p, const thread_retentions *threads, size_t count)
{
	cutting c = {path_tree_new(p, threads, count), .found.heaps = (int64_t) count};
	own_code own = {.p = p};
	c.nodes = c.tree.nodes.items;
	c.roles = memory_alloc(c.tree.nodes.count, sizeof(*c.roles));
	c.found.bytes = c.nodes->total;
	for (size_t i = 0; i < count; i++) {
		c.found.paired += threads[i].paired;
	}
	find_fans(&c);
	choose_rows(&c);
	for (size_t i = 0; i < count; i++) {
		ARRAY_EACH (sharing, threads[i].last.sharings) {
			weigh_sharing(&c, sharing);
		}
		ARRAY_EACH (origin, threads[i].last.origins) {
			weigh_origin(&c, &own, origin);
		}
	}
	for (size_t i = 0; i < c.found.all.count; i++) {
		name_row(&c, &c.found.all.items[i], c.evidence.items[i].node);
		judge_evidence(&c, &c.found.all.items[i], &c.evidence.items[i]);
	}
	add_outside(&c, threads, count);
	find_rates(&c.found, threads, count);
	ARRAY_SORT(c.found.all, largest_first);
	while (c.found.all.count && !c.found.all.items[c.found.all.count - 1].bytes) {
		free_row(&c.found.all.items[--c.found.all.count]);
	}
	own_code_free(&own);
	ARRAY_FREE(c.evidence);
	free(c.roles);
	path_tree_free(&c.tree);
	return c.found;
}

void retainers_free(retainers *of)
{
	ARRAY_EACH (row, of->all) {
		free_row(row);
	}
	ARRAY_FREE(of->all);
}

char *retainer_holdings(const profile *p, const retainer *of)
{
	buffer text = {0};
	buffer_add_text(&text, "");
	if (of->count > 1 || of->classes[0]) {
		buffer_printf(&text, "%s %s", units_count(of->count).text, of->classes[0] ? "" : "values");
	}
	for (size_t i = 0; i < RETAINER_CLASSES_MAX && of->classes[i]; i++) {
		buffer_printf(&text, "%s%s", i ? ", " : "", site_short_name(p, of->classes[i]));
	}
	if (of->meaning) {
		buffer_printf(&text, "%s%s", text.length ? ": " : "", of->meaning);
	}
	return text.data;
}
