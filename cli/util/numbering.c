#include "util/numbering.h"

uint32_t numbering_add(numbering *to, uint32_t id)
{
	size_t index = id / NUMBERING_PAGE;
	uint32_t *page = ARRAY_AT(to->pages, index);
	if (!*page) {
		size_t last = to->numbers.count + NUMBERING_PAGE - 1;
		*ARRAY_AT(to->numbers, last) = 0;
		*page = (uint32_t) (to->numbers.count / NUMBERING_PAGE);
	}
	return to->numbers.items[(size_t) (*page - 1) * NUMBERING_PAGE + id % NUMBERING_PAGE] = ++to->count;
}

void numbering_free(numbering *of)
{
	ARRAY_FREE(of->pages);
	ARRAY_FREE(of->numbers);
	of->count = 0;
}
