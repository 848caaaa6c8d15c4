/* Writes a spool like that of a busy web server, for bench/reader.php and bench/history.php.
 *
 * Usage: make_spool DIRECTORY WORKERS SECONDS [PATHS [START VERSION [SEGMENT_SECONDS]]]
 *
 * Each worker takes 100 samples and serves 10 requests a second, each request with its own trace id. Stacks are drawn
 * from PATHS distinct ones (default 300,000) of about 50 frames, a few often and most rarely, over 8,000 functions.
 * Any stack can come with any of 40 endpoints, which is the worst case for formats that keep labels.
 *
 * With START, in Unix seconds, requests vary in length, and also allocate, read, query and now and then fail. Each
 * endpoint asks 40 of 300 statements, each from three places. Every segment has a peak of the heap.
 *
 * With SEGMENT_SECONDS, the workers are under load with the defaults: 20 samples of time a second and 20 of
 * allocations, and twice the runs of calls. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "format/format.h"
#include "util/buffer.h"
#include "util/memory.h"
#include "util/message.h"

enum {
	FUNCTIONS = 8000,
	METHODS = 8, /* of each class */
	LINES = 4, /* of each function */
	ENDPOINTS = 40,
	REQUEST_US = 100000,
	REQUESTS_A_CHUNK = 5,
	STATEMENTS = 300,
	STATEMENTS_AN_ENDPOINT = 40,
	HEAP_ENTRIES = 200,
};

typedef struct {
	uint32_t parent, location, depth;
} node;

/* Samples in each request. */
static struct mix {
	int times, runs, reads, allocations;
} mix = {10, 8, 1, 1};

static uint64_t segment_seconds = 600;
static ARRAY(node) tree;
static ARRAY(uint32_t) paths;
static uint64_t start_time = 1704164645;
static const char *version; /* or NULL, for time alone */

/* The segment being written, with the id that it has given each node, location and function. */
static struct {
	buffer chunk;
	uint32_t *stack_ids, location_ids[FUNCTIONS * LINES], function_ids[FUNCTIONS], operation_ids[STATEMENTS];
	uint32_t class_ids[FUNCTIONS / METHODS];
	uint32_t strings, functions, locations, stacks, labels, operations;
} out;

static uint32_t below(size_t bound)
{
	return (uint32_t) (drand48() * (double) bound);
}

/* Favours the low numbers. */
static uint32_t skewed(size_t bound, double power)
{
	return (uint32_t) (pow(drand48(), power) * (double) bound);
}

/* Each path leaves an earlier one a few frames from its end. */
static void grow_tree(size_t count)
{
	ARRAY_PUSH(tree, (node){0});
	while (paths.count < count) {
		uint32_t at = paths.count ? paths.items[below(paths.count)] : 0;
		for (uint32_t up = 1 + skewed(24, 3); up && at; up--) {
			at = tree.items[at].parent;
		}
		uint32_t depth = 38 + below(20);
		do {
			node child = {at, skewed((size_t) FUNCTIONS * LINES, 2), tree.items[at].depth + 1};
			ARRAY_PUSH(tree, child);
			at = (uint32_t) tree.count - 1;
		} while (tree.items[at].depth < depth);
		ARRAY_PUSH(paths, at);
	}
}

static void add_numbers(buffer *to, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t number = numbers[i];
		for (; number > 127; number >>= 7) {
			buffer_add_byte(to, (int) (number & 127) | 128);
		}
		buffer_add_byte(to, (int) number);
	}
}

#define NUMBERS(to, ...) add_numbers(to, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static void add_record(sonde_record_kind kind, buffer *body)
{
	NUMBERS(&out.chunk, kind, body->length);
	buffer_add(&out.chunk, body->data, body->length);
	buffer_free(body);
}

static uint32_t define_string(const char *prefix, uint32_t number, const char *suffix)
{
	buffer body = {0};
	buffer_printf(&body, "%s%u%s", prefix, number, suffix);
	add_record(SONDE_RECORD_STRING, &body);
	return ++out.strings;
}

static uint32_t define_location(uint32_t location)
{
	uint32_t function = location / LINES;
	buffer body = {0};
	if (!out.function_ids[function]) {
		uint32_t *class_name = &out.class_ids[function / METHODS]; /* its file's name is the next string */
		if (!*class_name) {
			*class_name = define_string("MediaWiki\\Component\\Service", function / METHODS, "");
			define_string("/srv/wiki/includes/component/Service", function / METHODS, ".php");
		}
		NUMBERS(&body, SONDE_FUNCTION_USER, *class_name, define_string("method", function, ""), *class_name + 1, 10, 0);
		add_record(SONDE_RECORD_FUNCTION, &body);
		out.function_ids[function] = ++out.functions;
	}
	if (!out.location_ids[location]) {
		NUMBERS(&body, out.function_ids[function], 11 + location % LINES);
		add_record(SONDE_RECORD_LOCATION, &body);
		out.location_ids[location] = ++out.locations;
	}
	return out.location_ids[location];
}

static uint32_t define_stack(uint32_t leaf)
{
	uint32_t missing[SONDE_DEPTH_MAX], count = 0, at = leaf;
	for (; at && !out.stack_ids[at]; at = tree.items[at].parent) {
		missing[count++] = at;
	}
	if (count) {
		buffer body = {0};
		NUMBERS(&body, out.stack_ids[at]);
		while (count--) {
			uint32_t location = define_location(tree.items[missing[count]].location);
			NUMBERS(&body, location);
			out.stack_ids[missing[count]] = ++out.stacks;
		}
		add_record(SONDE_RECORD_STACK, &body);
	}
	return out.stack_ids[leaf];
}

static uint32_t define_statement(uint32_t statement)
{
	if (!out.operation_ids[statement]) {
		buffer body = {0};
		uint32_t text = define_string("SELECT id, title, body, touched FROM table", statement, " WHERE id = ? LIMIT ?");
		NUMBERS(&body, SONDE_OPERATION_SQL, text, 0);
		add_record(SONDE_RECORD_OPERATION, &body);
		out.operation_ids[statement] = ++out.operations;
	}
	return out.operation_ids[statement];
}

static uint32_t any_stack(void)
{
	return define_stack(paths.items[skewed(paths.count, 6)]);
}

/* All at the time of the sample before. */
static void add_other_samples(buffer *to, uint64_t endpoint, bool fails)
{
	for (int i = 0; i < mix.runs; i++) {
		uint32_t statement = (uint32_t) (7 * endpoint + skewed(STATEMENTS_AN_ENDPOINT, 2)) % STATEMENTS;
		uint32_t stack = define_stack(paths.items[(3 * statement + below(3)) % paths.count]);
		NUMBERS(to, SONDE_SAMPLE_OPERATION | SONDE_SAMPLE_IN_OPERATION, 0, stack, define_statement(statement),
			1 + skewed(10, 4), 200 + below(2000), 0, 0);
		if (i < mix.reads) {
			NUMBERS(to, SONDE_SAMPLE_IO_READ, 0, stack, below(100000), 200, 4, SONDE_IO_SOCKET);
		}
	}
	for (int i = 0; i < mix.allocations; i++) {
		NUMBERS(to, SONDE_SAMPLE_ALLOC, 0, any_stack(), 512 << 10, 1 + skewed(8000, 2));
	}
	if (fails) {
		NUMBERS(to, SONDE_SAMPLE_EXCEPTION, 0, any_stack(), 1, define_string("App\\Error", below(3), ""));
	}
}

static void add_meta(const char *key, const char *value)
{
	buffer body = {0};
	NUMBERS(&body, strlen(key));
	buffer_printf(&body, "%s%s", key, value);
	add_record(SONDE_RECORD_META, &body);
}

static void add_peak(uint64_t pid)
{
	buffer body = {0};
	NUMBERS(&body, SONDE_HEAP_PEAK, pid, 0, 0, (uint64_t) HEAP_ENTRIES << 17, 128 << 20, 0, HEAP_ENTRIES);
	for (int i = 0; i < HEAP_ENTRIES; i++) {
		NUMBERS(&body, any_stack(), 1 << 17, 100);
	}
	add_record(SONDE_RECORD_HEAP, &body);
}

/* Lengths are log-normal, so that histograms have the usual number of buckets. */
static uint64_t vary(uint64_t duration)
{
	double normal = drand48() + drand48() + drand48() - 1.5;
	return (uint64_t) ((double) duration * exp(1.5 * normal - 0.3));
}

static void add_request(uint64_t pid, uint64_t id, uint64_t start)
{
	buffer body = {0};
	NUMBERS(&body, SONDE_LABELS_HAS_TRACE);
	buffer_add(&body, (uint64_t[]){pid, id}, SONDE_TRACE_ID_SIZE);
	NUMBERS(&body, 0);
	add_record(SONDE_RECORD_LABELS, &body);
	out.labels++;

	NUMBERS(&body, pid);
	uint64_t cpu = 0, period = REQUEST_US / mix.times, duration = REQUEST_US - below(REQUEST_US / 10);
	for (int i = 0; i < mix.times; i++) {
		uint32_t path = skewed(paths.count, 6), stack = define_stack(paths.items[path]);
		uint64_t kind = path % 4 == 1 ? SONDE_SAMPLE_SLEEP : SONDE_SAMPLE_CPU;
		cpu += kind == SONDE_SAMPLE_CPU ? period : 0;
		if (i == 0) {
			NUMBERS(&body, kind | SONDE_SAMPLE_NEW_REQUEST | SONDE_SAMPLE_NEW_LABELS, id, out.labels);
		} else {
			NUMBERS(&body, kind);
		}
		NUMBERS(&body, 2 * (period + (i ? 0 : start)), stack, period);
	}
	uint64_t endpoint = 1 + skewed(ENDPOINTS, 2);
	bool fails = version && !below(100);
	if (version) {
		add_other_samples(&body, endpoint, fails);
		duration = vary(duration);
	}
	add_record(SONDE_RECORD_SAMPLES, &body);

	NUMBERS(&body, pid, id, SONDE_REQUEST_WEB, SONDE_REQUEST_FINISHED, 2 * start, duration, duration, cpu, 16 << 20,
		fails ? 500 : 200, endpoint, out.labels);
	add_record(SONDE_RECORD_REQUEST, &body);
}

static void write_u32(FILE *file, uint64_t value)
{
	for (int shift = 0; shift < 32; shift += 8) {
		fputc((int) (value >> shift) & 255, file);
	}
}

static void write_segment(const char *directory, uint64_t pid, uint64_t sequence, uint64_t seconds)
{
	uint64_t start = start_time + sequence * segment_seconds;
	char *path = memory_printf("%s/%llu-%llu.sonde", directory, (unsigned long long) start, (unsigned long long) pid);
	FILE *file = fopen(path, "w");
	if (!file) {
		message_die("cannot write %s: %m", path);
	}
	fputs(SONDE_MAGIC, file);
	write_u32(file, SONDE_FORMAT_VERSION);
	memset(&out, 0, sizeof(out));
	out.stack_ids = memory_alloc(tree.count, sizeof(uint32_t));

	buffer body = {0};
	buffer_add(&body, (uint64_t[]){pid, start, pid, start_time}, (size_t) 2 * SONDE_ID_SIZE);
	NUMBERS(&body, sequence, start * 1000000000, pid);
	add_record(SONDE_RECORD_HEADER, &body);
	for (uint32_t endpoint = 0; endpoint < ENDPOINTS; endpoint++) {
		define_string("GET /page/", endpoint, "");
	}
	if (version) {
		add_meta("service", "wiki");
		add_meta("host", "web1");
		add_meta("version", version);
		add_peak(pid);
	}

	uint64_t a_second = 1000000 / REQUEST_US;
	for (uint64_t i = 0; i < seconds * a_second; i++) {
		add_request(pid, 1 + sequence * segment_seconds * a_second + i, i * REQUEST_US);
		if ((i + 1) % REQUESTS_A_CHUNK == 0) {
			write_u32(file, out.chunk.length);
			write_u32(file, crc32(0, (const Bytef *) out.chunk.data, (uInt) out.chunk.length));
			fwrite(out.chunk.data, 1, out.chunk.length, file);
			buffer_free(&out.chunk);
		}
	}
	if (fclose(file) != 0) {
		message_die("cannot write %s: %m", path);
	}
	free(out.stack_ids);
	free(path);
}

int main(int argc, char **argv)
{
	if (argc < 4) {
		message_die("usage: make_spool DIRECTORY WORKERS SECONDS [PATHS [START VERSION [SEGMENT_SECONDS]]]");
	}
	uint64_t workers = strtoull(argv[2], NULL, 10), seconds = strtoull(argv[3], NULL, 10);
	mkdir(argv[1], 0750);
	srand48(1);
	grow_tree(argc > 4 ? strtoull(argv[4], NULL, 10) : 300000);
	if (argc > 6) {
		start_time = strtoull(argv[5], NULL, 10);
		version = argv[6];
		srand48((long) start_time);
	}
	if (argc > 7) {
		segment_seconds = MAX(strtoull(argv[7], NULL, 10), 1);
		mix = (struct mix){2, 16, 4, 2};
	}
	for (uint64_t worker = 0; worker < workers; worker++) {
		for (uint64_t start = 0; start < seconds; start += segment_seconds) {
			uint64_t left = seconds - start;
			write_segment(
				argv[1], 1000 + worker, start / segment_seconds, left < segment_seconds ? left : segment_seconds);
		}
	}
	printf("%llu samples; %zu paths in a tree of %zu nodes\n",
		(unsigned long long) (workers * seconds) * 10 * mix.times, paths.count, tree.count - 1);
	return 0;
}
