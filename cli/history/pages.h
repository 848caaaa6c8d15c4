/* SQLite notices few changes within a page, and a row that an index has lost would be missed, or count twice. So each
 * page ends in a checksum, and reading one that fails it gives SQLITE_CORRUPT. */
#ifndef SONDE_HISTORY_PAGES_H
#define SONDE_HISTORY_PAGES_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#define PAGES_SIZE 4096
#define PAGES_CHECKSUM_SIZE 8

/* The name of the VFS that does this. */
const char *pages_vfs(void);
/* Whether an open database refuses such pages, as it does at first. Those in its cache are not checked again. */
void pages_verify(sqlite3 *handle, bool on);

/* Puts the checksum at the end of the page that goes to that offset. */
void pages_seal(void *page, int64_t offset);

#endif
