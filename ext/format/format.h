/* The constants of the recording format and the spool; docs/recording-format.md gives the layout.
 * Shared by the extension and the command. Numbers here are released: add, never renumber. */
#ifndef SONDE_FORMAT_H
#define SONDE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define SONDE_VERSION "0.1.0"

#define SONDE_MAGIC "\x89SONDE\r\n"
#define SONDE_MAGIC_SIZE 8
#define SONDE_FORMAT_VERSION 2
#define SONDE_PREAMBLE_SIZE 12 /* the magic and the version */
#define SONDE_CHUNK_HEADER_SIZE 8
#define SONDE_CHUNK_MAX (16 << 20)

#define SONDE_ID_SIZE 16
#define SONDE_TRACE_ID_SIZE 16
#define SONDE_SPAN_ID_SIZE 8
#define SONDE_STRING_MAX 1024
#define SONDE_DEPTH_MAX 4096
#define SONDE_LABELS_MAX 16
#define SONDE_TARGET_MAX 255
#define SONDE_HZ_MAX 10000
#define SONDE_SEGMENT_MAX_SECONDS 600

#define SONDE_META_LABEL "label." /* then the key */
#define SONDE_META_PROBLEM "problem." /* then an id for the kind of problem */
#define SONDE_FATAL_MEMORY_LIMIT "memory limit" /* the text of such a fatal error's event */

/* Counters that the command knows by name. */
#define SONDE_COUNTER_DROPPED "dropped." /* then what was lost */
#define SONDE_COUNTER_DROPPED_SAMPLES SONDE_COUNTER_DROPPED "samples"
#define SONDE_COUNTER_COST "cost." /* then one of these parts */
#define SONDE_COST_PART_THREADS "threads"
#define SONDE_COST_PART_SIGNAL "signal"
#define SONDE_COST_PART_HOOKS "hooks"
#define SONDE_COST_PART_BASE "base"

#define SONDE_FILE_SUFFIX ".sonde"
#define SONDE_PACK_SUFFIX ".pack" SONDE_FILE_SUFFIX
#define SONDE_DRAFT ".draft" /* starts the name of what a writer has not finished making */
#define SONDE_GAPS_FILE ".evicted"
#define SONDE_GAPS_MAX 64
#define SONDE_BOOST_FILE "boost"
#define SONDE_BOOST_MAX_SECONDS 3600
#define SONDE_ASK_FILE "heap"
#define SONDE_ASK_MAX_SECONDS 600
#define SONDE_TURN_FILE ".copied"

typedef enum {
	SONDE_RECORD_HEADER = 1,
	SONDE_RECORD_META = 2,
	SONDE_RECORD_STRING = 3,
	SONDE_RECORD_FUNCTION = 4,
	SONDE_RECORD_LOCATION = 5,
	SONDE_RECORD_STACK = 6,
	SONDE_RECORD_LABELS = 7,
	SONDE_RECORD_SAMPLES = 8,
	SONDE_RECORD_REQUEST = 9,
	SONDE_RECORD_EVENT = 10,
	SONDE_RECORD_HEAP = 11,
	SONDE_RECORD_COUNTER = 12,
	SONDE_RECORD_END = 13,
	SONDE_RECORD_OPERATION = 14,
	SONDE_RECORD_RETENTION = 15,
} sonde_record_kind;

typedef enum {
	SONDE_FUNCTION_USER = 0,
	SONDE_FUNCTION_BUILTIN = 1,
	SONDE_FUNCTION_CLOSURE = 2,
	SONDE_FUNCTION_FILE = 3,
	SONDE_FUNCTION_MARKER = 4,
	SONDE_FUNCTION_STEP = 5, /* of a path to a value: its root, a property or a key */
	SONDE_FUNCTION_CLASS = 6, /* of the objects that a step leads to */
	SONDE_FUNCTION_OPERATION = 255, /* in no record: a reader makes it of a sample's operation */
} sonde_function_kind;

#define SONDE_TWIG_CLASS "__TwigTemplate_" /* starts the name of a compiled template's class */

#define SONDE_MARKER_TRUNCATED "[truncated]"
#define SONDE_MARKER_GC "[gc]"
#define SONDE_MARKER_COMPILE "[compile]"
#define SONDE_MARKER_FIBER "[fiber]"
#define SONDE_MARKER_ENGINE "[php]"
#define SONDE_MARKER_UNSAMPLED "[unsampled]"
#define SONDE_MARKER_UNTRACKED "[untracked]"
#define SONDE_MARKER_CODE "[code]"
#define SONDE_MARKER_CALL_STACK "[call stack]"
#define SONDE_MARKER_ENGINE_TABLES "[engine]"
#define SONDE_MARKER_CYCLES "[cycles]"
#define SONDE_MARKER_UNEXPLAINED "[unexplained]"
#define SONDE_MARKER_OTHER_PATHS "[other paths]"
#define SONDE_LABEL_OVERFLOW "[overflow]"

enum {
	SONDE_LABELS_HAS_TRACE = 1,
	SONDE_LABELS_HAS_SPAN = 2,
};

typedef enum {
	SONDE_SAMPLE_CPU = 0,
	SONDE_SAMPLE_SLEEP = 1,
	SONDE_SAMPLE_QUEUE = 2,
	SONDE_SAMPLE_ALLOC = 3,
	SONDE_SAMPLE_EXCEPTION = 4,
	SONDE_SAMPLE_OPERATION = 5,
	SONDE_SAMPLE_IO_READ = 6,
	SONDE_SAMPLE_IO_WRITE = 7,
} sonde_sample_kind;

enum {
	SONDE_SAMPLE_KIND_MASK = 7,
	SONDE_SAMPLE_NEW_REQUEST = 8,
	SONDE_SAMPLE_NEW_LABELS = 16,
	SONDE_SAMPLE_FILLER = 32,
	SONDE_SAMPLE_IN_OPERATION = 64,
};

typedef enum {
	SONDE_OPERATION_SQL = 0,
	SONDE_OPERATION_HTTP = 1,
	SONDE_OPERATION_CACHE = 2,
	SONDE_OPERATION_FILE = 3,
	SONDE_OPERATION_LOCK = 4,
	SONDE_OPERATION_PROCESS = 5,
	SONDE_OPERATION_NETWORK = 6,
	SONDE_OPERATION_KINDS,
} sonde_operation_kind;

static inline const char *sonde_operation_kind_name(sonde_operation_kind kind)
{
	static const char *const names[] = {"sql", "http", "cache", "file", "lock", "process", "network"};
	return names[kind];
}

typedef enum {
	SONDE_IO_FILE = 0,
	SONDE_IO_SOCKET = 1,
	SONDE_IO_KINDS,
} sonde_io_kind;

typedef enum {
	SONDE_REQUEST_WEB = 0,
	SONDE_REQUEST_SCRIPT = 1,
	SONDE_REQUEST_JOB = 2,
} sonde_request_kind;

enum {
	SONDE_REQUEST_FINISHED = 1,
	SONDE_REQUEST_HOOKED = 2,
	SONDE_REQUEST_HTTP = 4, /* a job that answers a visitor */
};

typedef enum {
	SONDE_EVENT_IDLE = 0,
	SONDE_EVENT_GC = 1,
	SONDE_EVENT_COMPILE = 2,
	SONDE_EVENT_EVAL = 3,
	SONDE_EVENT_FATAL = 4,
	SONDE_EVENT_OPCACHE_RESTART = 5,
	SONDE_EVENT_THREAD_START = 6,
	SONDE_EVENT_THREAD_STOP = 7,
} sonde_event_kind;

typedef enum {
	SONDE_HEAP_LIVE = 0,
	SONDE_HEAP_PEAK = 1,
	SONDE_HEAP_LIMIT = 2,
	SONDE_HEAP_RETAINED = 255, /* in no record: a reader makes it of a retention */
} sonde_heap_kind;

/* Why a process was copied, to see who keeps its memory. */
typedef enum {
	SONDE_CAUSE_GROWTH = 0,
	SONDE_CAUSE_LIMIT = 1,
	SONDE_CAUSE_COMMAND = 2,
	SONDE_CAUSE_CALL = 3,
} sonde_retention_cause;

typedef enum {
	SONDE_END_ROTATED = 0,
	SONDE_END_EXITED = 1,
} sonde_end_reason;

typedef enum {
	SONDE_GAP_AGE = 0,
	SONDE_GAP_SIZE = 1,
	SONDE_GAP_FLOOD = 2,
	SONDE_GAP_FILES = 3,
	SONDE_GAP_CAUSES,
} sonde_gap_cause;

/* An entry of SONDE_GAPS_FILE, as it lies there. Times are nanoseconds since 1970. */
typedef struct {
	int64_t cause;
	int64_t from, until; /* what the recordings covered */
	int64_t evicted; /* when the last of them went */
} sonde_gap;

static inline bool sonde_gap_is_valid(const sonde_gap *gap)
{
	return gap->cause >= 0 && gap->cause < SONDE_GAP_CAUSES && gap->from >= 0 && gap->from <= gap->until &&
		gap->evicted >= 0;
}

#endif
