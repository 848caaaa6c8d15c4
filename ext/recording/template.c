#include "template.h"
#include "arena.h"
#include "blade.h"
#include "buffer.h"
#include "file_name.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_SIZE_MAX (1 << 20)

typedef struct {
	char *bytes; /* NULL if it cannot be read */
	size_t length;
	time_t modified;
} content;

typedef struct {
	char path[SONDE_STRING_MAX], cleaned[SONDE_STRING_MAX];
	sonde_blade_match match;
} view;

/* `name` gets the path with a NUL. Only a regular file is ever opened, since opening a pipe or a device has effects. */
static bool is_regular(sonde_text path, char *name, struct stat *status)
{
	if (path.length == 0 || path.length >= SONDE_STRING_MAX) {
		return false;
	}
	*(char *) mempcpy(name, path.bytes, path.length) = 0;
	return stat(name, status) == 0 && S_ISREG(status->st_mode);
}

static content read_file(sonde_text path)
{
	char name[SONDE_STRING_MAX];
	struct stat status;
	bool fits = is_regular(path, name, &status) && status.st_size <= FILE_SIZE_MAX;
	int fd = fits ? open(name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;

	if (fd < 0) {
		return (content){0};
	}
	content file = {sonde_arena_allocate(status.st_size + 1), status.st_size, status.st_mtime};
	if (file.bytes && pread(fd, file.bytes, file.length + 1, 0) != status.st_size) {
		sonde_arena_free(file.bytes);
		file = (content){0};
	}
	close(fd);
	return file;
}

uint64_t sonde_template_stamp(const sonde_text *parts)
{
	bool is_twig = parts[SONDE_PART_TEMPLATE].length > 0;
	char name[SONDE_STRING_MAX];
	struct stat status;

	if (!is_twig && !sonde_blade_may_be_view(parts[SONDE_PART_FILE])) {
		return 0;
	}
	if (!is_regular(parts[is_twig ? SONDE_PART_TEMPLATE_FILE : SONDE_PART_FILE], name, &status)) {
		return 1;
	}
	return sonde_mix(sonde_mix(sonde_mix(0, status.st_size), status.st_mtim.tv_sec), status.st_mtim.tv_nsec) | 1;
}

/* Twig does not look at the source again unless it is told to, so one that is newer than its cache may be another. */
static uint32_t twig_checksum(const sonde_text *parts)
{
	char name[SONDE_STRING_MAX];
	struct stat compiled;
	content source = read_file(parts[SONDE_PART_TEMPLATE_FILE]);
	bool is_newer = is_regular(parts[SONDE_PART_FILE], name, &compiled) && source.modified > compiled.st_mtime;
	uint32_t checksum = source.bytes && !is_newer ? sonde_crc32(source.bytes, source.length) : 0;

	sonde_arena_free(source.bytes);
	return checksum;
}

static uint32_t count_lines(sonde_text text)
{
	uint32_t count = 1;

	for (size_t i = 0; i < text.length; i++) {
		count += text.bytes[i] == '\n';
	}
	return count;
}

static sonde_template read_view(sonde_text *parts, sonde_text compiled, uint32_t last_line)
{
	sonde_text path = sonde_blade_source_path(compiled);
	view *found = path.length ? sonde_arena_allocate(sizeof(*found)) : NULL;
	sonde_template result = {.memory = found};

	if (!found) {
		return result;
	}
	path.bytes = memcpy(found->path, path.bytes, path.length);
	parts[SONDE_PART_TEMPLATE] = sonde_blade_name(sonde_file_name(path, found->cleaned));
	parts[SONDE_PART_TEMPLATE_FILE] = path;
	/* Opcache may still run an earlier form of the file. */
	content source = !last_line || last_line == count_lines(compiled) ? read_file(path) : (content){0};
	if (source.bytes) {
		result.checksum = sonde_crc32(source.bytes, source.length);
		size_t count = sonde_blade_match_lines(&found->match, source.bytes, source.length, compiled);
		parts[SONDE_PART_LINES] = (sonde_text){(const char *) found->match.pairs, count * sizeof(sonde_line_pair)};
	}
	sonde_arena_free(source.bytes);
	return result;
}

sonde_template sonde_template_read(sonde_text *parts, uint32_t last_line)
{
	if (parts[SONDE_PART_TEMPLATE].length) {
		return (sonde_template){.checksum = twig_checksum(parts)};
	}
	content compiled = read_file(parts[SONDE_PART_FILE]);
	sonde_template result = compiled.bytes ? read_view(parts, (sonde_text){compiled.bytes, compiled.length}, last_line)
										   : (sonde_template){0};

	sonde_arena_free(compiled.bytes);
	return result;
}

uint32_t sonde_template_line(sonde_text pairs, uint32_t line)
{
	sonde_line_pair pair;

	for (size_t at = 0; at + sizeof(pair) <= pairs.length; at += sizeof(pair)) {
		memcpy(&pair, pairs.bytes + at, sizeof(pair));
		if (pair.compiled <= line) {
			return pair.source;
		}
	}
	return 0;
}
