/* The constants of history's format; docs/history-format.md gives the layout. Once released, numbers never change. */
#ifndef SONDE_HISTORY_SCHEMA_H
#define SONDE_HISTORY_SCHEMA_H

#include "store/type.h"

#define HISTORY_DIRECTORY "history"
#define HISTORY_FILE "history.db"
#define HISTORY_APPLICATION_ID 0x536F6E64 /* "Sond" */
#define HISTORY_VERSION 1

#define HISTORY_MINUTE (60 * NS_PER_SECOND)
#define HISTORY_HOUR (60 * HISTORY_MINUTE)
#define HISTORY_DAY (24 * HISTORY_HOUR)

/* A block adds up one step of time. Each level's step is a multiple of the one before. */
#define HISTORY_LEVELS 5
/* A large block is stored several times, each with more of its stacks. */
#define HISTORY_GRADES 3

static inline int64_t history_step(int level)
{
	static const int64_t steps[HISTORY_LEVELS] = {
		HISTORY_MINUTE, 10 * HISTORY_MINUTE, HISTORY_HOUR, 6 * HISTORY_HOUR, HISTORY_DAY};
	return steps[level];
}

/* Times before 1970 belong to the first step. */
static inline int64_t history_floor(int64_t time, int64_t step)
{
	return time > 0 ? time - time % step : 0;
}

static inline int64_t history_ceiling(int64_t time, int64_t step)
{
	return time > INT64_MAX - step ? INT64_MAX : history_floor(time + step - 1, step);
}

/* Beside a recording's dictionaries and counters, a block has these. */
typedef enum {
	BLOCK_RECORD_LABELS = 32,
	BLOCK_RECORD_SOURCE = 33,
	BLOCK_RECORD_CELLS = 34,
	BLOCK_RECORD_BATCH = 35,
	BLOCK_RECORD_EVENTS = 36,
	BLOCK_RECORD_WEIGHTS = 37,
} block_record_kind;

/* What a cell adds up. A column goes with the first value if its number is even, and else with the second. */
typedef enum {
	COLUMN_FIRST,
	COLUMN_SECOND,
	COLUMN_FIRST_OBSERVATIONS,
	COLUMN_SECOND_OBSERVATIONS,
	COLUMN_CALLS, /* that failed, or that read or wrote */
	COLUMN_OVERLAP,
	COLUMNS,
} cell_column;

/* The columns that a kind of sample has: the first so many. */
static inline unsigned history_columns(unsigned kind)
{
	return kind_is_in(kind, TIME_KINDS) ? COLUMN_FIRST_OBSERVATIONS
		: kind_is_in(kind, CALL_KINDS)  ? COLUMNS
										: COLUMN_CALLS;
}

/* Such a column is stored in microseconds. */
static inline bool history_is_duration(unsigned kind, unsigned column)
{
	return kind_is_in(kind, TIME_KINDS)
		? column == COLUMN_FIRST
		: kind_is_in(kind, CALL_KINDS) && (column == COLUMN_SECOND || column == COLUMN_OVERLAP);
}

/* A case is what cannot be added up, kept as the records of a tiny recording. */
typedef enum {
	CASE_REQUEST = 0, /* with all its samples and events. Blocks include it, or else a running case does. */
	CASE_SNAPSHOT = 1, /* of a heap, or a retention */
	CASE_RUNNING = 2, /* the last record of a request that has not finished, which no block includes */
} case_role;

#define CASE_SIZE_MIN 200 /* about what one takes that has no stack */

/* Why a request was kept. */
enum {
	REASON_SLOW = 1,
	REASON_FAILED = 2,
	REASON_LOT = 4,
};

/* A flag of a case's request, beside those of a recording. */
#define CASE_HAD_JOBS 64

/* Beside the sonde_gap_causes. */
enum {
	GAP_DAMAGE = 100,
	GAP_HEAPS = 101, /* some threads' snapshots were not kept */
};

/* The rows of the table `settings`. One that is missing is 0. */
typedef enum {
	HISTORY_MAX_AGE,
	HISTORY_MAX_SIZE,
	HISTORY_SCANNED, /* when the last whole pass listed the spool */
	HISTORY_FORGOTTEN, /* nothing before this is kept */
	HISTORY_ROLLED, /* when blocks were last rolled up */
	HISTORY_CHECKED, /* and the store last searched for damage */
	HISTORY_JUMPED, /* when the clock was last found far ahead of the pass before */
	HISTORY_BEFORE_JUMP,
	HISTORY_BLIND, /* segments that began up to then may be archived without a row that says so */
	HISTORY_CLOCK, /* what it last showed */
	HISTORY_CLOCK_MAX, /* and the most that it ever did */
	HISTORY_LARGE, /* the sum of the values of unusually large samples */
	HISTORY_BEGUN, /* the first HISTORY_SCANNED */
	HISTORY_DROPPED = 16, /* plus a level: its blocks before this are gone, unless they have no parent */
} history_setting;

#endif
