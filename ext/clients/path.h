/* Paths in the file system, as operations show them. Any thread; nothing allocates. */
#ifndef SONDE_PATH_H
#define SONDE_PATH_H

#include "recording/fold.h"

/* All before the last name, with the slash. Empty for a bare name. */
static inline sonde_text sonde_path_directory(sonde_text path)
{
	while (path.length > 1 && path.bytes[path.length - 1] == '/') {
		path.length--;
	}
	const char *slash = memrchr(path.bytes, '/', path.length);
	return sonde_text_between(path.bytes, slash ? slash + 1 : path.bytes);
}

/* Adds it without needless slashes, and without the names that look like data. An empty one is ".". */
void sonde_path_fold(sonde_draft *draft, sonde_text path);

#endif
