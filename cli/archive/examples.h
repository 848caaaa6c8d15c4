/* Reads some requests again, for all their samples and events, which may have begun in an earlier pass. */
#ifndef SONDE_ARCHIVE_EXAMPLES_H
#define SONDE_ARCHIVE_EXAMPLES_H

#include "history/cases.h"
#include "read/catalog.h"

/* Stores a case for each row. They are of the verbatim profile `p`, and the catalog is dated. */
void examples_store(database *db, profile *p, const case_list *chosen, const catalog *spool);

#endif
