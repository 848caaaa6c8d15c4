#include "util/ranking.h"

ranking_row *ranking_at(ranking *of, uint64_t key)
{
	uint64_t *place = map_at(&of->index, key);
	if (!*place) {
		ARRAY_PUSH(of->rows, (ranking_row){.key = key});
		*place = of->rows.count;
	}
	return &of->rows.items[*place - 1];
}

ranking_row ranking_get(const ranking *of, uint64_t key)
{
	uint64_t place = map_get(&of->index, key);
	return place ? of->rows.items[place - 1] : (ranking_row){.key = key};
}

static int by_self(const void *left, const void *right)
{
	const ranking_row *a = left, *b = right;
	int order = a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(b->total, a->total);
	return order ? order : COMPARE(a->key, b->key);
}

static int by_total(const void *left, const void *right)
{
	const ranking_row *a = left, *b = right;
	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->key, b->key);
}

static void rank(ranking *of, int (*compare)(const void *, const void *))
{
	ARRAY_SORT(of->rows, compare);
	for (size_t i = 0; i < of->rows.count; i++) {
		*map_at(&of->index, of->rows.items[i].key) = i + 1;
	}
}

void ranking_sort_by_self(ranking *of)
{
	rank(of, by_self);
}

void ranking_sort_by_total(ranking *of)
{
	rank(of, by_total);
}

void ranking_free(ranking *of)
{
	ARRAY_FREE(of->rows);
	map_free(&of->index);
}
