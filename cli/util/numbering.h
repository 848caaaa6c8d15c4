/* Numbers some of a table's dense ids from 1, in the order in which they are added. Ids that lie close stay close in
 * memory, where a map would cost a cache miss for each, and only the pages in use take room. Starts zeroed. */
#ifndef SONDE_UTIL_NUMBERING_H
#define SONDE_UTIL_NUMBERING_H

#include <stdint.h>

#include "util/memory.h"

#define NUMBERING_PAGE 128

typedef struct {
	uint32_t count;

	/* Private. */
	ARRAY(uint32_t) pages; /* by id / NUMBERING_PAGE: its page in `numbers`, from 1 */
	ARRAY(uint32_t) numbers;
} numbering;

/* 0 if the id has not been added. */
static inline uint32_t numbering_get(const numbering *in, uint32_t id)
{
	size_t page = id / NUMBERING_PAGE < in->pages.count ? in->pages.items[id / NUMBERING_PAGE] : 0;
	return page ? in->numbers.items[(page - 1) * NUMBERING_PAGE + id % NUMBERING_PAGE] : 0;
}

/* Gives the number of an id that is new. */
uint32_t numbering_add(numbering *to, uint32_t id);
void numbering_free(numbering *of);

#endif
