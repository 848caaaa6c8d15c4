/* Embeds source code. Reports get passed around, so this is only the lines around samples, and of those only what is
 * inside the function: never top-level code, where configuration files keep their passwords. */
#ifndef SONDE_PAGE_SOURCE_H
#define SONDE_PAGE_SOURCE_H

#include "output/page/page.h"

typedef struct {
	page_form form;
	bool source; /* --source: embed the lines around samples inside functions */
	/* Whoever can write a recording can name any file in it, and a server shows it to others: so only PHP code and
	 * templates are read, and no log or key that a forged recording calls one. */
	bool wary;
	filter_list path_maps; /* --map FROM=TO: files recorded under FROM are read from under TO */
} page_options;

/* Ends the command with a usage message if the text is not FROM=TO. `name` is the option. Borrows the text. */
void page_add_path_map(page_options *to, const char *name, const char *text);
/* Adds the member "sources" in about `room` bytes at most. The heaviest functions of the page's tree come first. */
void source_write(const page_options *options, size_t room, page *to);

#endif
