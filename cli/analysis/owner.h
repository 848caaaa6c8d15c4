/* Whose code a file is, judged by its path. */
#ifndef SONDE_ANALYSIS_OWNER_H
#define SONDE_ANALYSIS_OWNER_H

#include "store/profile.h"

/* Such as "twig/twig", "plugin woocommerce", "extension Cite" or "application". */
string_id owner_of(profile *p, const char *path);

#endif
