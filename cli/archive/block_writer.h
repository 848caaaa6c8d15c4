/* Stores a tally as the grades of a block. */
#ifndef SONDE_ARCHIVE_BLOCK_WRITER_H
#define SONDE_ARCHIVE_BLOCK_WRITER_H

#include "archive/tally.h"
#include "history/blocks.h"

tally block_new_tally(int level);
/* `to` has its row already. Frees the tally. `order` is of its verbatim profile. */
void block_write(database *db, const block *to, tally *sums, const profile *p, const profile_order *order);

#endif
