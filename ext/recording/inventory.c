#include "inventory.h"
#include "sort.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

/* So many tiny files within so long are a flood. */
#define FLOOD_FILES 8
#define FLOOD_SPAN (10 * SONDE_SECOND)

/* The kernel's linux_dirent64. */
typedef struct {
	uint64_t inode;
	int64_t offset;
	uint16_t size;
	uint8_t type;
	char name[];
} directory_entry;

static uint64_t on_disk(uint64_t size)
{
	return (SONDE_MAX(size, 1) + SONDE_BLOCK - 1) / SONDE_BLOCK * SONDE_BLOCK;
}

static bool ends_with(const char *name, const char *suffix)
{
	size_t length = strlen(name);
	return length > strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0;
}

static bool add_if_recording(const sonde_spool *spool, const char *name, sonde_buffer *files)
{
	struct stat status;

	if (!ends_with(name, SONDE_FILE_SUFFIX) || strlen(name) >= SONDE_NAME_SIZE || strcmp(name, spool->name) == 0) {
		return true;
	}
	if (fstatat(spool->directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
		return errno == ENOENT;
	}
	if (S_ISREG(status.st_mode)) {
		sonde_file_entry file = {
			.modified = sonde_modified(&status),
			.size = status.st_size,
			.packed = ends_with(name, SONDE_PACK_SUFFIX),
			.flood = ends_with(name, SONDE_FLOOD_SUFFIX),
		};
		int64_t named = strtoll(name, NULL, 10);
		file.start = named > 0 && named <= file.modified / SONDE_MS ? named * SONDE_MS : file.modified;
		memcpy(file.name, name, strlen(name) + 1);
		sonde_buffer_add(files, &file, sizeof(file));
	}
	return true;
}

static bool list(const sonde_spool *spool, sonde_buffer *files)
{
	int fd = openat(spool->directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(directory_entry) char entries[16 << 10];
	bool whole = true;
	long length;

	if (fd < 0) {
		return false;
	}
	while ((length = syscall(SYS_getdents64, fd, entries, sizeof(entries))) > 0) {
		for (const char *at = entries; at < entries + length; at += ((const directory_entry *) at)->size) {
			whole &= add_if_recording(spool, ((const directory_entry *) at)->name, files);
		}
	}
	close(fd);
	return whole && length == 0 && !files->failed;
}

static int oldest_first(const void *a, const void *b)
{
	int64_t first = ((const sonde_file_entry *) a)->modified, second = ((const sonde_file_entry *) b)->modified;
	return (first > second) - (first < second);
}

static void mark_floods(sonde_inventory *inventory)
{
	sonde_file_entry *latest[FLOOD_FILES];
	size_t seen = 0;

	for (size_t at = 0; at < inventory->count; at++) {
		sonde_file_entry *file = &inventory->files[at];
		if (file->packed || file->size >= SONDE_TINY) {
			continue;
		}
		latest[seen++ % FLOOD_FILES] = file;
		if (seen >= FLOOD_FILES && file->modified - latest[seen % FLOOD_FILES]->modified <= FLOOD_SPAN) {
			for (size_t i = 0; i < FLOOD_FILES; i++) {
				latest[i]->flood = true;
			}
		}
	}
}

static void count_in(sonde_inventory *inventory, const sonde_file_entry *file)
{
	inventory->kept++;
	inventory->bytes += on_disk(file->size);
	inventory->flood_bytes += file->flood ? on_disk(file->size) : 0;
}

bool sonde_inventory_take(sonde_inventory *inventory, const sonde_spool *spool, uint64_t own_size)
{
	*inventory = (sonde_inventory){.kept = 1, .bytes = on_disk(own_size)};
	bool whole = list(spool, &inventory->memory);

	inventory->files = (sonde_file_entry *) inventory->memory.bytes;
	inventory->count = inventory->memory.length / sizeof(sonde_file_entry);
	sonde_sort(inventory->files, inventory->count, sizeof(sonde_file_entry), oldest_first);
	mark_floods(inventory);
	for (size_t i = 0; i < inventory->count; i++) {
		count_in(inventory, &inventory->files[i]);
	}
	return whole;
}

void sonde_inventory_free(sonde_inventory *inventory)
{
	sonde_buffer_free(&inventory->memory);
}

bool sonde_file_entry_delete(const sonde_spool *spool, const sonde_file_entry *file)
{
	int fd = openat(spool->directory, file->name, O_RDONLY | SONDE_OPEN_FLAGS);
	struct stat status;

	if (fd < 0) {
		return errno == ENOENT ||
			(sonde_spool_is_foreign(spool, file->name) && unlinkat(spool->directory, file->name, 0) == 0);
	}
	bool gone = (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && fstat(fd, &status) == 0 &&
		(uint64_t) status.st_size == file->size && unlinkat(spool->directory, file->name, 0) == 0;
	sonde_spool_release(fd);
	return gone;
}

void sonde_inventory_remove(sonde_inventory *inventory, sonde_file_entry *file)
{
	file->gone = true;
	inventory->kept--;
	inventory->bytes -= on_disk(file->size);
	inventory->flood_bytes -= file->flood ? on_disk(file->size) : 0;
}

void sonde_inventory_put(sonde_inventory *inventory, sonde_file_entry *place, const sonde_file_entry *file)
{
	*place = *file;
	place->gone = false;
	count_in(inventory, place);
}
