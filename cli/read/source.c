#include "read/source.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "format/format.h"
#include "util/memory.h"

#define WINDOW_SIZE ((size_t) 128 << 10)

typedef struct {
	char *path;
	FILE *copy;
} saved_pipe;

static ARRAY(saved_pipe) saved_pipes;
static _Thread_local bool confined;

void source_confine(bool on)
{
	confined = on;
}

static int open_regular(const char *path)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;
	if (descriptor >= 0 && (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))) {
		close(descriptor);
		errno = ENOENT;
		return -1;
	}
	return descriptor;
}

/* Stops early if the stream is no recording, which may be endless. */
static FILE *copy_stream(int descriptor)
{
	FILE *copy = tmpfile();
	char window[SONDE_MAGIC_SIZE + 16384] = "", *block = window + SONDE_MAGIC_SIZE;
	ssize_t length = 0;
	bool has_magic = false;
	for (size_t copied = 0; copy && (has_magic || copied < SOURCE_SEARCH_MAX); copied += (size_t) length) {
		length = read(descriptor, block, sizeof(window) - SONDE_MAGIC_SIZE);
		if (length <= 0 || !fwrite(block, (size_t) length, 1, copy)) {
			break;
		}
		has_magic = has_magic || memmem(window, SONDE_MAGIC_SIZE + (size_t) length, SONDE_MAGIC, SONDE_MAGIC_SIZE);
		memmove(window, window + length, SONDE_MAGIC_SIZE);
	}
	if (copy && (length < 0 || fflush(copy) != 0 || ferror(copy))) {
		fclose(copy);
		return NULL;
	}
	return copy;
}

static int open_seekable(const char *path)
{
	for (size_t i = 0; i < saved_pipes.count; i++) {
		if (strcmp(saved_pipes.items[i].path, path) == 0) {
			return dup(fileno(saved_pipes.items[i].copy));
		}
	}
	int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (descriptor < 0 || fstat(descriptor, &status) != 0 || S_ISREG(status.st_mode)) {
		return descriptor;
	}
	FILE *copy = copy_stream(descriptor);
	close(descriptor);
	if (!copy) {
		return -1;
	}
	ARRAY_PUSH(saved_pipes, (saved_pipe){memory_strdup(path), copy});
	return dup(fileno(copy));
}

bool source_open(source *file, const char *path)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of saved_pipes */
	pthread_mutex_lock(&lock);
	*file = (source){.descriptor = confined ? open_regular(path) : open_seekable(path)};
	pthread_mutex_unlock(&lock);
	if (file->descriptor < 0) {
		return false;
	}
	fstat(file->descriptor, &file->status);
	file->window_capacity = WINDOW_SIZE;
	file->window = memory_resize(NULL, WINDOW_SIZE, 1);
	return true;
}

void source_close(source *file)
{
	close(file->descriptor);
	free(file->window);
}

static void move_window(source *file, uint64_t offset, size_t length)
{
	if (length > file->window_capacity) {
		file->window = memory_grow(file->window, &file->window_capacity, length, 1);
	}
	file->window_offset = offset;
	file->window_length = 0;
	uint64_t left = (uint64_t) file->status.st_size - offset, ahead = left < WINDOW_SIZE ? left : WINDOW_SIZE;
	size_t wanted = length > ahead ? length : ahead;
	while (file->window_length < length) {
		size_t have = file->window_length;
		ssize_t got = pread(file->descriptor, file->window + have, wanted - have, (off_t) (offset + have));
		if (got > 0) {
			file->window_length += (size_t) got;
		} else if (got == 0 || errno != EINTR) {
			file->error = got ? errno : 0;
			break;
		}
	}
}

cursor source_bytes(source *file, uint64_t offset, size_t length)
{
	uint64_t size = (uint64_t) file->status.st_size, left = offset < size ? size - offset : 0;
	length = length < left ? length : left;
	if (offset < file->window_offset || offset + length > file->window_offset + file->window_length) {
		move_window(file, offset, length);
		length = length < file->window_length ? length : file->window_length;
	}
	const uint8_t *start = file->window + (offset - file->window_offset);
	return (cursor){start, start + length, false};
}

chunk_state source_chunk(source *file, uint64_t offset, bool check, cursor *payload)
{
	*payload = source_bytes(file, offset, 0);
	cursor header = source_bytes(file, offset, SONDE_CHUNK_HEADER_SIZE);
	if (cursor_left(&header) < SONDE_CHUNK_HEADER_SIZE) {
		return CHUNK_CUT;
	}
	uint32_t length = source_u32(header.at), checksum = source_u32(header.at + 4);
	if (!length || length > SONDE_CHUNK_MAX) {
		return CHUNK_DAMAGED;
	}
	offset += SONDE_CHUNK_HEADER_SIZE;
	if (offset + length > (uint64_t) file->status.st_size) {
		return CHUNK_CUT;
	}
	*payload = source_bytes(file, offset, length);
	if (cursor_left(payload) < length) {
		return CHUNK_CUT;
	}
	return !check || crc32(0, payload->at, length) == checksum ? CHUNK_WHOLE : CHUNK_DAMAGED;
}

uint64_t source_find_magic(source *file, uint64_t offset, uint64_t end)
{
	for (;;) {
		cursor bytes = source_bytes(file, offset, WINDOW_SIZE / 32);
		if (cursor_left(&bytes) < SONDE_MAGIC_SIZE || offset >= end) {
			return (uint64_t) file->status.st_size;
		}
		const uint8_t *magic = memmem(bytes.at, cursor_left(&bytes), SONDE_MAGIC, SONDE_MAGIC_SIZE);
		if (magic) {
			return offset + (uint64_t) (magic - bytes.at);
		}
		offset += cursor_left(&bytes) - (SONDE_MAGIC_SIZE - 1);
	}
}
