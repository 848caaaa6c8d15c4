#include "paths.h"
#include "recording/confinement.h"

#define NODES_MAX (1 << 19)
#define DEPTH_MAX 64
/* The last nodes are kept for short paths, so that one tangle cannot hide the roots that follow it. */
#define DEEP_NODES_MAX (NODES_MAX / 4 * 3)
#define SHALLOW 8
#define BYTES_MIN 512
#define PARTS_MAX 2000 /* a path that is written has at least this part of the heap */

void sonde_paths_open(sonde_paths *paths)
{
	*paths = (sonde_paths){sonde_confined_memory(NODES_MAX * sizeof(*paths->nodes)), .count = 1};
}

static const zend_class_entry *class_at(const sonde_paths *paths, uint32_t node)
{
	const sonde_step *step = &paths->nodes[node].step;
	return step->form == SONDE_STEP_CLASS ? step->class : NULL;
}

/* A class that leads straight to itself is a chain or a tree, and folds at once. Other repeats may be chance, as with a
 * collection inside a collection or a table of tables, so those fold only when they go on. */
static uint32_t recurrence(const sonde_paths *paths, uint32_t from, uint64_t step)
{
	const zend_class_entry *owner = class_at(paths, from);
	uint32_t nearest = 0, repeats = 0;
	bool straight = owner != NULL;

	for (uint32_t at = from; at && (owner || !class_at(paths, at)); at = paths->nodes[at].parent) {
		straight &= !class_at(paths, at) || class_at(paths, at) == owner;
		if (sonde_step_key(paths->nodes[at].step) == step &&
			(!owner || class_at(paths, paths->nodes[at].parent) == owner)) {
			nearest = nearest ? nearest : at;
			if (straight || ++repeats == (owner ? 2 : 3)) {
				return nearest;
			}
		}
	}
	return 0;
}

uint32_t sonde_paths_follow(sonde_paths *paths, uint32_t from, sonde_step step)
{
	uint64_t key = sonde_mix(sonde_step_key(step), from) | 1;
	uint32_t node = sonde_table_get(&paths->steps, key), depth = paths->nodes[from].depth + 1;

	if (node) {
		return node;
	}
	if (paths->count >= (depth > SHALLOW                         ? DEEP_NODES_MAX
								: step.form == SONDE_STEP_MARKER ? NODES_MAX
																 : NODES_MAX - 16)) {
		return from;
	}
	node = step.form == SONDE_STEP_CLASS ? 0 : recurrence(paths, from, sonde_step_key(step));
	if (!node && depth > DEPTH_MAX) {
		node = from;
	} else if (!node) {
		node = paths->count++;
		paths->nodes[node] = (sonde_path_node){step, from, depth};
	}
	sonde_table_set(&paths->steps, key, node);
	return node;
}

/* The sharer is found by a majority vote, which needs no list of candidates. */
bool sonde_paths_share(sonde_paths *paths, uint32_t node, uint32_t other, bool first_time)
{
	sonde_path_node *shared = &paths->nodes[node];
	uint32_t above = other;

	while (above > node) {
		above = paths->nodes[above].parent;
	}
	if (above == node || (class_at(paths, node) && other == shared->parent)) {
		return false;
	}
	shared->shared_values += first_time;
	shared->references++;
	shared->sharer = shared->votes ? shared->sharer : other;
	shared->votes += shared->sharer == other ? 1 : -1;
	return true;
}

static uint32_t count_from(const sonde_paths *paths, uint64_t least)
{
	uint32_t count = 0;

	for (uint32_t at = 1; at < paths->count; at++) {
		count += paths->nodes[at].total >= least;
	}
	return count;
}

/* Sets `place` in those to be written. Half of the room is for the paths of sharers, which may hold nothing. */
static void choose(sonde_paths *paths)
{
	sonde_path_node *nodes = paths->nodes;
	uint64_t least = SONDE_MAX(nodes->total / PARTS_MAX, BYTES_MIN);
	uint32_t count;

	while ((count = count_from(paths, least)) > SONDE_PATHS_MAX / 2) {
		least *= 2;
	}
	for (uint32_t at = 1; at < paths->count; at++) {
		nodes[at].place = nodes[at].total >= least;
	}
	for (sonde_path_node *node = nodes + 1; node < nodes + paths->count; node++) {
		if (node->total < least || count + DEPTH_MAX + 2 > SONDE_PATHS_MAX) {
			node->sharer = 0;
		}
		for (uint32_t at = node->sharer; at && !nodes[at].place; at = nodes[at].parent) {
			nodes[at].place = true;
			count++;
		}
	}
}

void sonde_paths_write(sonde_paths *paths, sonde_retention *to)
{
	sonde_path_node *nodes = paths->nodes;

	for (uint32_t at = paths->count - 1; at; at--) {
		nodes[at].total += nodes[at].bytes;
		nodes[nodes[at].parent].total += nodes[at].total;
	}
	choose(paths);
	nodes->place = 1;
	to->count = 2;
	sonde_step_spell((sonde_step){SONDE_STEP_MARKER, SONDE_MARKER_OTHER_PATHS}, &to->paths[1]);
	to->paths[1].bytes = nodes->bytes;
	for (sonde_path_node *node = nodes + 1; node < nodes + paths->count; node++) {
		if (node->place) {
			node->place = to->count++;
			to->paths[node->place].parent = node->parent ? nodes[node->parent].place : 0;
			to->paths[node->place].values = node->values;
			sonde_step_spell(node->step, &to->paths[node->place]);
		} else {
			node->place = nodes[node->parent].place;
		}
		to->paths[node->place].bytes += node->bytes;
	}
	for (const sonde_path_node *node = nodes + 1; node < nodes + paths->count; node++) {
		if (node->sharer) {
			to->paths[node->place].sharer = nodes[node->sharer].place;
			to->paths[node->place].shared_values = node->shared_values;
			to->paths[node->place].references = node->references;
		}
	}
}
