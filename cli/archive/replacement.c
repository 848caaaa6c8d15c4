#include "archive/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "history/place.h"

/* The logs move too, since a user who may only read cannot make them. They are empty, so they suit either file. */
static const char *const suffixes[] = {"-wal", "-shm", ""};

static void remove_file(const char *path, const char *suffix)
{
	char *name = memory_printf("%s%s", path, suffix);
	unlink(name);
	free(name);
}

static void remove_draft(const replacement *of)
{
	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		remove_file(of->draft, suffixes[i]);
	}
	remove_file(of->draft, "-journal");
}

bool replacement_begin(replacement *of, const char *path)
{
	*of = (replacement){.path = path, .draft = memory_printf("%s.new", path)};
	remove_draft(of);
	if (!place_make_file(of->draft)) {
		database_fail(&of->db, SQLITE_CANTOPEN, strerror(errno));
	} else if (database_open(&of->db, of->draft, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) {
		database_flush(&of->db);
	}
	return !of->db.error;
}

static bool keep_old(const char *path, const char *suffix)
{
	char *aside = memory_printf("%s%s", path, suffix);
	unlink(aside);
	bool kept = link(path, aside) == 0;
	free(aside);
	return kept;
}

static bool move_into_place(const replacement *of)
{
	bool moved = true;
	for (size_t i = 0; moved && i < COUNT_OF(suffixes); i++) {
		char *from = memory_printf("%s%s", of->draft, suffixes[i]), *to = memory_printf("%s%s", of->path, suffixes[i]);
		moved = rename(from, to) == 0;
		free(from);
		free(to);
	}
	return moved;
}

/* Or a power cut could bring the old file back, beside the log of the new one. */
static void sync_directory_of(const char *path)
{
	char *copy = memory_strdup(path);
	int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	fsync(directory);
	close(directory);
	free(copy);
}

char *replacement_finish(replacement *of, const char *suffix)
{
	database_set(&of->db, HISTORY_CHECKED, units_now());
	database_flush(&of->db);
	char *problem = of->db.error ? memory_strdup(of->db.problem) : NULL;
	database_close(&of->db);
	if (!problem && ((suffix && !keep_old(of->path, suffix)) || !move_into_place(of))) {
		problem = memory_strdup(strerror(errno));
	}
	remove_draft(of);
	sync_directory_of(of->path);
	free(of->draft);
	return problem;
}

char *replacement_create(const char *path)
{
	replacement first;
	replacement_begin(&first, path);
	return replacement_finish(&first, NULL);
}
