/* What a recording may say of a file. The engine names code that came through a stream wrapper by its whole URL. Any
 * thread; nothing allocates. */
#ifndef SONDE_FILE_NAME_H
#define SONDE_FILE_NAME_H

#include "base.h"
#include "format/format.h"

/* Returns a local path as it is, and a URL cleaned, in `buffer`, which has SONDE_STRING_MAX bytes. A name that fills
 * that many counts as cut, since a ring takes no more. */
sonde_text sonde_file_name(sonde_text name, char *buffer);
/* The same, for a name that is known to have gone on. */
sonde_text sonde_cut_file_name(sonde_text name, char *buffer);

sonde_text sonde_base_name(sonde_text name);

#endif
