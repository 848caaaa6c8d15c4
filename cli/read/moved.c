#include "read/moved.h"

#include <dirent.h>
#include <string.h>

#include "util/text.h"

static catalog_segment *copy_of(moved_segments *known, const catalog_segment *segment)
{
	uint32_t id = intern_add(&known->ids, segment->id, SONDE_ID_SIZE);
	return ARRAY_AT(known->segments, id);
}

static void add_if_new(moved_segments *known, scanned_file *pack)
{
	size_t count = known->paths.entries.count;
	uint32_t id = intern_add(&known->paths, pack->path, strlen(pack->path) + 1);
	if (id < count) {
		return;
	}
	scan_file(pack, false);
	for (size_t i = 0; i < pack->segments.count; i++) {
		catalog_segment *copy = copy_of(known, &pack->segments.items[i]);
		if (copy->length <= pack->segments.items[i].length) {
			*copy = pack->segments.items[i];
			copy->path = known->paths.entries.items[id].bytes;
		}
	}
}

/* A pack lies where its members did, and has the time of the newest. */
static void add_packs_beside(moved_segments *known, const catalog_segment *entry)
{
	const char *slash = strrchr(entry->path, '/');
	char *parent = slash ? memory_printf("%.*s/", (int) (slash - entry->path), entry->path) : memory_strdup("./");
	DIR *directory = opendir(parent);
	for (const struct dirent *found; directory && (found = readdir(directory));) {
		if (!text_ends_with(found->d_name, SONDE_PACK_SUFFIX)) {
			continue;
		}
		scanned_file pack = {.path = memory_printf("%s%s", parent, found->d_name)};
		if (lstat(pack.path, &pack.status) == 0 && S_ISREG(pack.status.st_mode) &&
			scan_modified(&pack.status) >= entry->modified) {
			add_if_new(known, &pack);
		}
		scan_free(&pack);
	}
	if (directory) {
		closedir(directory);
	}
	free(parent);
}

bool moved_find(moved_segments *known, catalog_segment *entry)
{
	if (text_ends_with(entry->path, SONDE_PACK_SUFFIX)) {
		return false;
	}
	if (copy_of(known, entry)->length < entry->length) {
		add_packs_beside(known, entry);
	}
	const catalog_segment *copy = copy_of(known, entry);
	if (copy->length < entry->length) {
		return false;
	}
	entry->path = copy->path;
	entry->file_offset = copy->file_offset;
	return true;
}

void moved_free(moved_segments *known)
{
	intern_free(&known->paths);
	intern_free(&known->ids);
	ARRAY_FREE(known->segments);
}
