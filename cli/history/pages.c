#include "history/pages.h"

#include <endian.h>
#include <pthread.h>
#include <string.h>
#include <xxhash.h>

#include "history/schema.h"

#define CONTENT_SIZE (PAGES_SIZE - PAGES_CHECKSUM_SIZE)
/* In SQLite's header. */
#define RESERVED_AT 20
#define VERSION_END_AT 63
#define LOG_HEADER_SIZE 32

/* It follows the system's file, whose methods it replaces. */
typedef struct {
	sqlite3_io_methods methods;
	const sqlite3_io_methods *plain;
	bool has_checksums, lenient;
} overlay;

static sqlite3_vfs *system_vfs, checked_vfs;

static overlay *overlay_of(sqlite3_file *file)
{
	return (overlay *) ((char *) file + system_vfs->szOsFile);
}

static uint64_t checksum_of(const void *page, sqlite3_int64 offset)
{
	return htole64(XXH3_64bits_withSeed(page, CONTENT_SIZE, (uint64_t) offset));
}

void pages_seal(void *page, int64_t offset)
{
	memcpy((char *) page + CONTENT_SIZE, &(uint64_t){checksum_of(page, offset)}, PAGES_CHECKSUM_SIZE);
}

/* A newer format may do otherwise, and must not be taken for damage. */
static bool has_checksum(overlay *of, const uint8_t *page, int length, sqlite3_int64 offset)
{
	if (!offset && length > VERSION_END_AT) {
		of->has_checksums = page[RESERVED_AT] && page[VERSION_END_AT] <= HISTORY_VERSION;
	}
	return of->has_checksums && length == PAGES_SIZE;
}

/* It looks twice, since the first page is read before any lock keeps a writer from it. */
static int read_page(sqlite3_file *file, void *page, int length, sqlite3_int64 offset)
{
	overlay *own = overlay_of(file);
	for (int looks = 0; looks < 2; looks++) {
		int result = own->plain->xRead(file, page, length, offset);
		if ((result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ) || !has_checksum(own, page, length, offset) ||
			own->lenient ||
			memcmp((char *) page + CONTENT_SIZE, &(uint64_t){checksum_of(page, offset)}, PAGES_CHECKSUM_SIZE) == 0) {
			return result;
		}
	}
	return SQLITE_CORRUPT;
}

static int write_page(sqlite3_file *file, const void *page, int length, sqlite3_int64 offset)
{
	overlay *own = overlay_of(file);
	if (!has_checksum(own, page, length, offset)) {
		return own->plain->xWrite(file, page, length, offset);
	}
	char copy[PAGES_SIZE];
	memcpy(copy, page, CONTENT_SIZE);
	pages_seal(copy, offset);
	return own->plain->xWrite(file, copy, length, offset);
}

/* A kill can leave a log with only its header, which SQLite cannot open for a user who may only read. */
static int size_of_log(sqlite3_file *file, sqlite3_int64 *size)
{
	int result = overlay_of(file)->plain->xFileSize(file, size);
	if (result == SQLITE_OK && *size == LOG_HEADER_SIZE) {
		*size = 0;
	}
	return result;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted)
{
	int result = system_vfs->xOpen(system_vfs, name, file, flags, granted);
	if (result != SQLITE_OK) {
		return result;
	}
	overlay *own = overlay_of(file);
	*own = (overlay){.methods = *file->pMethods, .plain = file->pMethods};
	if (flags & SQLITE_OPEN_MAIN_DB) {
		own->methods.iVersion = 2; /* without mapping, which would go round the check */
		own->methods.xRead = read_page;
		own->methods.xWrite = write_page;
	} else if (flags & SQLITE_OPEN_WAL) {
		own->methods.xFileSize = size_of_log;
	}
	file->pMethods = &own->methods;
	return result;
}

static void register_vfs(void)
{
	system_vfs = sqlite3_vfs_find(NULL);
	checked_vfs = *system_vfs;
	checked_vfs.zName = "sonde";
	checked_vfs.szOsFile += (int) sizeof(overlay);
	checked_vfs.xOpen = open_file;
	sqlite3_vfs_register(&checked_vfs, false);
}

const char *pages_vfs(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, register_vfs);
	return checked_vfs.zName;
}

void pages_verify(sqlite3 *handle, bool on)
{
	sqlite3_file *file = NULL;
	if (handle && sqlite3_file_control(handle, NULL, SQLITE_FCNTL_FILE_POINTER, &file) == SQLITE_OK && file->pMethods) {
		overlay_of(file)->lenient = !on;
	}
}
