/* Takes what is private out of a URL, for endpoints and file names alike. Any thread; nothing allocates. */
#ifndef SONDE_URL_H
#define SONDE_URL_H

#include "fold.h"

#define SONDE_METHOD_MAX 16

/* A request may have anything as its method, so what is no word is hidden. */
sonde_text sonde_url_method(const char *method);
/* The length of "scheme://" at the start, or 0. */
size_t sonde_url_scheme(sonde_text url);
/* Moves `rest` from just after "://" to the host. False if it is unclear where the credentials end: `rest` is then what
 * is public by any reading, which has no host and may be empty. `cut` says that the URL went on. */
bool sonde_url_skip_credentials(sonde_text *rest, bool cut);
/* Adds all that comes before the parameters, query and fragment, folded. */
void sonde_url_add_path(sonde_draft *draft, sonde_text rest, bool cut, sonde_folding folding);

#endif
