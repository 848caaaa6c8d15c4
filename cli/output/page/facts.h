/* What a report says of itself: its title, where it comes from, and why not to trust it. */
#ifndef SONDE_PAGE_FACTS_H
#define SONDE_PAGE_FACTS_H

#include "output/page/page.h"
#include "read/query.h"

void html_facts_write(const profile *p, const query *what, html_page *page);

#endif
