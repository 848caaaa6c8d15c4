/* Named functions match by name, and by the end of their path too if a side has several. Top-level code matches by the
 * end of its path. Closures, anonymous classes and eval have a line in their name: those of one file are aligned in
 * order, as diff(1) aligns lines. */
#include "analysis/match.h"

#include <math.h>
#include <string.h>

#include "util/buffer.h"

/* Beyond this many pairs in one file, only closures that have not moved match. */
#define PAIRS_MAX (1 << 20)

typedef struct {
	uint32_t family; /* functions that differ only in their line */
	uint32_t side, line;
	function_id function;
	uint32_t caller; /* the family of the one that called it most */
	double share;
} member;

typedef struct {
	profile *names;
	const call_tree *sides;
	function_id **ids;
	intern_table texts;
	map endings[SIDES]; /* each ending of each of the side's paths, as an id in `texts` */
	map ambiguous; /* the names in `texts` that a side has several functions of */
} matcher;

/* The length of a path without the "(3) : eval()'d code" after it. */
static size_t path_length(const char *file)
{
	const char *eval = strstr(file, ") : eval()'d code");
	const char *bracket = eval ? memrchr(file, '(', (size_t) (eval - file)) : NULL;
	return bracket ? (size_t) (bracket - file) : strlen(file);
}

static void note_endings(matcher *m, int which)
{
	const profile *p = m->sides[which].p;
	for (function_id function = 1; function < profile_function_count(p); function++) {
		const char *file = profile_string(p, profile_function_at(p, function)->file), *end = file + path_length(file);
		for (const char *at = file; at && at < end; at = strchr(at + 1, '/')) {
			uint64_t *known = map_at(&m->endings[which], intern_add(&m->texts, at, (size_t) (end - at)));
			if ((*known)++) {
				break;
			}
		}
	}
}

/* Appends the longest ending of the path that the other side has too. */
static void add_shared_ending(matcher *m, int which, const char *file, buffer *to)
{
	const char *end = file + path_length(file), *at = file;
	while (at && at < end && !map_get(&m->endings[!which], intern_add(&m->texts, at, (size_t) (end - at)))) {
		at = strchr(at + 1, '/');
	}
	at = at && at < end ? at : file;
	buffer_add(to, at, (size_t) (end - at));
}

/* The recorded name of a named function, as an id in `texts`. */
static uint32_t plain_name(matcher *m, const profile *p, const profile_function *function)
{
	char *name = memory_printf("%s%s%s", profile_string(p, function->class_name), function->class_name ? "::" : "",
		profile_string(p, function->short_name));
	uint32_t id = intern_add(&m->texts, name, strlen(name));
	*map_at(&m->ambiguous, id) |= strcmp(name, profile_string(p, function->name)) != 0;
	free(name);
	return id;
}

static member describe(matcher *m, int which, function_id id)
{
	const profile *p = m->sides[which].p;
	const profile_function *function = profile_function_at(p, id);
	const char *file = profile_string(p, function->file), *class_name = profile_string(p, function->class_name);
	member found = {.side = (uint32_t) which, .function = id};
	buffer family = {0};
	if (function->kind == SONDE_FUNCTION_FILE) {
		add_shared_ending(m, which, file, &family);
		found.line = file[path_length(file)] ? (uint32_t) strtoul(file + path_length(file) + 1, NULL, 10) : 0;
		buffer_add_text(&family, found.line ? " eval" : " file");
	} else if (function->kind == SONDE_FUNCTION_CLOSURE || strchr(class_name, '@')) {
		bool closure = function->kind == SONDE_FUNCTION_CLOSURE;
		const char *colon = strrchr(closure ? profile_string(p, function->name) : class_name, ':');
		add_shared_ending(m, which, file, &family);
		found.line = colon ? (uint32_t) strtoul(colon + 1, NULL, 10) : function->line;
		buffer_printf(&family, " %s", closure ? "{closure}" : profile_string(p, function->short_name));
	} else {
		uint32_t name = plain_name(m, p, function);
		buffer_printf(&family, "%u ", name);
		add_shared_ending(m, which, map_get(&m->ambiguous, name) ? file : "", &family);
	}
	found.family = intern_add(&m->texts, buffer_text(&family), family.length);
	buffer_free(&family);
	return found;
}

/* `members` are by function id. */
static void weigh(const call_tree *of, member *members)
{
	int64_t *heaviest = memory_alloc(profile_function_count(of->p), sizeof(*heaviest));
	for (uint32_t node = 1; node < of->count; node++) {
		function_id function = call_tree_function(of, node);
		members[function].share += (double) of->items[node].total / (double) of->items->total;
		if (of->items[node].total > heaviest[function]) {
			heaviest[function] = of->items[node].total;
			members[function].caller = members[call_tree_function(of, of->items[node].parent)].family;
		}
	}
	free(heaviest);
}

static int by_family_side_and_line(const void *left, const void *right)
{
	const member *a = left, *b = right;
	int order = a->family != b->family ? COMPARE(a->family, b->family) : COMPARE(a->side, b->side);
	order = order ? order : COMPARE(a->line, b->line);
	return order ? order : COMPARE(a->function, b->function);
}

/* From 1 to 5. */
static double likeness(const member *a, const member *b)
{
	double larger = fmax(a->share, b->share);
	return 1 + 2 * (a->caller == b->caller) + (larger > 0 ? 2 * fmin(a->share, b->share) / larger : 0);
}

/* The number of lines by which most of a file's closures seem to have moved. */
static int64_t common_shift(const member *old, size_t old_count, const member *new, size_t new_count)
{
	map votes = {0};
	int64_t best = 0;
	uint64_t most = 0;
	for (size_t i = 0; i < old_count; i++) {
		for (size_t j = 0; j < new_count; j++) {
			int64_t shift = (int64_t) new[j].line - old[i].line;
			uint64_t *count = map_at(&votes, (uint64_t) shift);
			*count += (uint64_t) (100 * likeness(&old[i], &new[j]));
			if (*count > most) {
				most = *count;
				best = shift;
			}
		}
	}
	map_free(&votes);
	return best;
}

static void align(matcher *m, const member *old, size_t old_count, const member *new, size_t new_count)
{
	int64_t shift = common_shift(old, old_count, new, new_count);
	size_t width = new_count + 1;
	double *best = memory_alloc((old_count + 1) * width, sizeof(*best)); /* the score of the first i and j */
	for (size_t i = 1; i <= old_count; i++) {
		for (size_t j = 1; j <= new_count; j++) {
			double score = likeness(&old[i - 1], &new[j - 1]) + 3 * (old[i - 1].line + shift == new[j - 1].line);
			best[i * width + j] =
				fmax(best[(i - 1) * width + j - 1] + score, fmax(best[(i - 1) * width + j], best[i * width + j - 1]));
		}
	}
	for (size_t i = old_count, j = new_count; i && j;) {
		if (best[i * width + j] <= best[(i - 1) * width + j]) {
			i--;
		} else if (best[i * width + j] <= best[i * width + j - 1]) {
			j--;
		} else {
			m->ids[BEFORE][old[--i].function] = m->ids[AFTER][new[--j].function];
		}
	}
	free(best);
}

static void match_family(matcher *m, const member *all, size_t count)
{
	size_t old_count = 0;
	for (const member *at = all + count; at-- > all;) {
		m->ids[at->side][at->function] = profile_copy_function(m->names, m->sides[at->side].p, at->function);
		old_count += at->side == BEFORE;
	}
	if (old_count * (count - old_count) <= PAIRS_MAX) {
		align(m, all, old_count, all + old_count, count - old_count);
	}
}

void match_functions(profile *names, const call_tree sides[SIDES], function_id *ids[SIDES])
{
	matcher m = {.names = names, .sides = sides, .ids = ids};
	intern_add(&m.texts, "", 0);
	for (int which = BEFORE; which < SIDES; which++) {
		note_endings(&m, which);
		for (function_id function = 1; function < profile_function_count(sides[which].p); function++) {
			plain_name(&m, sides[which].p, profile_function_at(sides[which].p, function));
		}
	}

	ARRAY(member) all = {0};
	for (int which = BEFORE; which < SIDES; which++) {
		size_t count = profile_function_count(sides[which].p);
		member *members = memory_alloc(count, sizeof(*members));
		ids[which] = memory_alloc(count, sizeof(function_id));
		for (function_id function = 1; function < count; function++) {
			members[function] = describe(&m, which, function);
		}
		weigh(&sides[which], members);
		for (function_id function = 1; function < count; function++) {
			if (members[function].share > 0) {
				ARRAY_PUSH(all, members[function]);
			}
		}
		free(members);
	}

	ARRAY_SORT(all, by_family_side_and_line);
	for (size_t from = 0, end = 1; end <= all.count; end++) {
		if (end == all.count || all.items[end].family != all.items[from].family) {
			match_family(&m, all.items + from, end - from);
			from = end;
		}
	}
	ARRAY_FREE(all);
	map_free(&m.endings[BEFORE]);
	map_free(&m.endings[AFTER]);
	map_free(&m.ambiguous);
	intern_free(&m.texts);
}
