/* Whose code a file is, judged by its path. */
#ifndef SONDE_STORE_OWNER_H
#define SONDE_STORE_OWNER_H

#include "store/profile.h"

#define OWNER_APPLICATION "application"

/* Such as "twig/twig", "plugin woocommerce", "extension Cite" or "application". */
string_id owner_of(profile *p, string_id file);
/* The path from the owner's directory on, which is the same wherever the owner is installed; or NULL. */
const char *owner_own_path(const char *path);
/* Whether it is in a library that a package manager has installed, even if a plugin bundles that. */
bool owner_is_package(const profile *p, string_id file);
/* The same, or in the core of a system that is only ever extended, such as WordPress. */
bool owner_is_library(const profile *p, string_id file);
/* Whether it is in a plugin, a theme or the like, or in a package that one bundles. */
bool owner_is_plugin(const profile *p, string_id file);

#endif
