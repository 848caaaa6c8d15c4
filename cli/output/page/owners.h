/* Whom each of the page's stacks is charged to. */
#ifndef SONDE_PAGE_OWNERS_H
#define SONDE_PAGE_OWNERS_H

#include "analysis/split.h"
#include "output/page/page.h"

/* The first few of `heaviest` come first, in its order, since an owner's place chooses its colour. Their names are in
 * `named_in`. */
void page_owners_write(const time_splits *heaviest, const profile *named_in, page *to);

#endif
