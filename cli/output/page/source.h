/* Embeds source code. Reports get passed around, so this is only the lines around samples, and of those only what is
 * inside the function: never top-level code, where configuration files keep their passwords. */
#ifndef SONDE_PAGE_SOURCE_H
#define SONDE_PAGE_SOURCE_H

#include "output/page/html.h"
#include "output/page/tree.h"

/* Writes the member "sources" in about `room` bytes at most. The heaviest functions come first, by `weights`, which
 * has each stack's own under its id in the page. */
void html_source_write(
	const html_tree *tree, const double *weights, const html_options *options, size_t room, html_page *page);

#endif
