#include "analysis/path_changes.h"

#include <math.h>
#include <string.h>

#include "analysis/retainers.h"

static retention translated(const retention *from, const stack_id *stacks)
{
	retention copy = {.outside = -1};
	profile_heap *heap = &copy.paths.heap;
	heap->items = memory_alloc(from->paths.heap.count, sizeof(*heap->items));
	ARRAY_EACH (entry, from->paths.heap) {
		heap->items[heap->count] = (profile_heap_entry){stacks[entry->stack], 0, entry->bytes, entry->blocks};
		heap->count += stacks[entry->stack] != 0;
	}
	return copy;
}

static int largest_first(const void *left, const void *right)
{
	const path_change *a = left, *b = right;
	int order = COMPARE(fabs(difference_excess(b->bytes)), fabs(difference_excess(a->bytes)));
	return order ? order : strcmp(a->path, b->path);
}

/* Rows that were cut for each side alone would not match, so the heaps of both are cut together. Those of AFTER count
 * as grown from nothing, and those of BEFORE as the start: a row's bytes are then the sum, and its growth the change.
 */
path_changes path_changes_new(const side sides[SIDES], profile *names, stack_id *const stacks[SIDES])
{
	ARRAY(thread_retentions) both = {0};
	for (int which = BEFORE; which < SIDES; which++) {
		ARRAY_EACH (each, sides[which].data->retentions.all) {
			thread_retentions heap = {.last = translated(&each->last, stacks[which]), .paired = which == AFTER};
			if (which == BEFORE) {
				heap.first = heap.last;
			}
			ARRAY_PUSH(both, heap);
		}
	}
	retainers rows = retainers_new(names, both.items, both.count);
	path_changes found = {0};
	ARRAY_EACH (row, rows.all) {
		double before = ((double) row->bytes - (double) row->growth) / 2;
		difference bytes = {
			.before = before, .after = before + (double) row->growth, .expected = before, .real = row->growth != 0};
		ARRAY_PUSH(found, (path_change){memory_strdup(row->path), memory_strdup(row->brief_path), bytes});
	}
	ARRAY_SORT(found, largest_first);
	retainers_free(&rows);
	ARRAY_EACH (each, both) {
		free(each->last.paths.heap.items);
	}
	ARRAY_FREE(both);
	return found;
}

void path_changes_free(path_changes *of)
{
	ARRAY_EACH (each, *of) {
		free(each->path);
		free(each->brief_path);
	}
	ARRAY_FREE(*of);
}
