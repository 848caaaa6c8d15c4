#include "report/tally.h"

tally_row *tally_at(tally *of, uint64_t key)
{
	uint64_t *place = map_at(&of->index, key);
	if (!*place) {
		ARRAY_PUSH(of->rows, (tally_row){.key = key});
		*place = of->rows.count;
	}
	return &of->rows.items[*place - 1];
}

tally_row tally_get(const tally *of, uint64_t key)
{
	uint64_t place = map_get(&of->index, key);
	return place ? of->rows.items[place - 1] : (tally_row){.key = key};
}

static int by_self(const void *left, const void *right)
{
	const tally_row *a = left, *b = right;
	int order = a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(b->total, a->total);
	return order ? order : COMPARE(a->key, b->key);
}

static int by_total(const void *left, const void *right)
{
	const tally_row *a = left, *b = right;
	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->key, b->key);
}

static void rank(tally *of, int (*compare)(const void *, const void *))
{
	ARRAY_SORT(of->rows, compare);
	for (size_t i = 0; i < of->rows.count; i++) {
		*map_at(&of->index, of->rows.items[i].key) = i + 1;
	}
}

void tally_rank_by_self(tally *of)
{
	rank(of, by_self);
}

void tally_rank_by_total(tally *of)
{
	rank(of, by_total);
}

void tally_free(tally *of)
{
	ARRAY_FREE(of->rows);
	map_free(&of->index);
}
