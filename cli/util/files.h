/* Whole files and directories. */
#ifndef SONDE_UTIL_FILES_H
#define SONDE_UTIL_FILES_H

#include <stdbool.h>

#include "util/buffer.h"

/* Appends all that is left to read, and closes the descriptor, which may be the -1 of a failed open. Sets errno if it
 * fails: EFBIG beyond `most` bytes. */
bool files_read(int descriptor, size_t most, buffer *to);
/* Removes what it can, and follows no link. */
void files_remove_tree(const char *path);
/* The directory of this command's executable, or NULL. The caller frees it. */
char *files_own_directory(void);

#endif
