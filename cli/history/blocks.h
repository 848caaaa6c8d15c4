/* The stored blocks. Several may share a step of time. One that has been rolled up names the block of the next level
 * that includes it, so that all data is in exactly one block without a parent. */
#ifndef SONDE_HISTORY_BLOCKS_H
#define SONDE_HISTORY_BLOCKS_H

#include "history/database.h"
#include "store/profile.h"

typedef struct {
	int64_t id, parent;
	int level;
	int64_t start; /* of its step */
	time_span times; /* by which its data was assigned to that step, both inclusive */
	buffer parcel; /* once it is loaded */
} block;

typedef ARRAY(block) block_list;

#define BLOCK_COLUMNS "id, parent, level, start, first, last"

/* Of a row with those columns. False if it is damaged. */
bool blocks_parse(sqlite3_stmt *row, block *found);
/* Adds the rows of such a statement. */
void blocks_list(database *db, sqlite3_stmt *rows, block_list *to);
/* Loads all at the finest grade that keeps them within so many cells, or else the roughest. For one that is damaged it
 * takes another grade, or puts its children in its place. Those that are lost all the same move to `lost`. */
void blocks_load(database *db, block_list *wanted, int64_t cells_max, block_list *lost);
/* Of all that has not been forgotten, both inclusive. */
time_span blocks_extent(database *db);
void blocks_free(block_list *list);

/* Gives it its id. */
void blocks_insert(database *db, block *added);
void blocks_put_grade(database *db, const block *of, int grade, int64_t cells, const buffer *records);
uint64_t blocks_seal(const block *of);

#endif
