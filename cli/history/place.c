#include "history/place.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "history/schema.h"
#include "util/memory.h"

#define SERVICE_USER "sonde"

static bool is_trusted(uid_t user, uid_t owner)
{
	if (!user || user == owner || user == geteuid()) {
		return true;
	}
	const struct passwd *service = getpwnam(SERVICE_USER);
	return service && service->pw_uid == user;
}

/* NULL if it may be trusted, or is missing. */
static char *objection(const char *path, mode_t type, uid_t owner)
{
	struct stat status;
	if (lstat(path, &status) != 0) {
		return errno == ENOENT ? NULL : memory_printf("%s", strerror(errno));
	}
	if ((status.st_mode & S_IFMT) != type) {
		return memory_printf("'%s' is a link, or not a %s; move it away", path, type == S_IFDIR ? "directory" : "file");
	}
	if (!is_trusted(status.st_uid, owner)) {
		return memory_printf("'%s' belongs to the user %ju, who is not root, you, " SERVICE_USER
							 " or the spool's owner, and could have forged it; move it away",
			path, (uintmax_t) status.st_uid);
	}
	return status.st_mode & (S_IWGRP | S_IWOTH) ? memory_printf("other users may write to '%s'", path) : NULL;
}

char *place_find(const char *directory, uid_t owner, char **problem)
{
	char *real = realpath(directory, NULL);
	*problem = real ? objection(real, S_IFDIR, owner) : memory_printf("%s", strerror(errno));
	static const char *const suffixes[] = {"-wal", "-shm", ""};
	char *path = NULL;
	for (size_t i = 0; !*problem && i < COUNT_OF(suffixes); i++) {
		free(path);
		path = memory_printf("%s/" HISTORY_FILE "%s", real, suffixes[i]);
		*problem = objection(path, S_IFREG, owner);
	}
	free(real);
	if (*problem) {
		free(path);
		return NULL;
	}
	return path;
}

/* Until it has its owner and its group, it is closed to that, and sticky: so the next pass finishes it after a kill. */
static bool make_directory(const char *path, const struct stat *spool)
{
	if (mkdir(path, S_ISVTX | S_IRWXU) != 0 && errno != EEXIST) {
		return false;
	}
	int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (directory < 0) {
		return true;
	}
	struct stat status;
	if (fstat(directory, &status) == 0 && (status.st_mode & (S_ISVTX | S_IRWXG | S_IRWXO)) == S_ISVTX &&
		is_trusted(status.st_uid, spool->st_uid)) {
		/* What root makes in the spool of a single user is that user's. */
		if (!(spool->st_mode & (S_IWGRP | S_IWOTH))) {
			(void) !fchown(directory, spool->st_uid, (gid_t) -1);
		}
		bool shared = (spool->st_mode & S_IRGRP) && fchown(directory, (uid_t) -1, spool->st_gid) == 0;
		fchmod(directory, S_IRWXU | (shared ? S_ISGID | S_IRGRP | S_IXGRP : 0));
	}
	close(directory);
	return true;
}

/* An existing file is treated as a new one, since a kill may have left it half made. */
static int open_owned(const char *path, mode_t for_group)
{
	int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
	char *copy = memory_strdup(path);
	struct stat own, directory;
	if (file >= 0 && fstat(file, &own) == 0 && own.st_nlink == 1 && stat(dirname(copy), &directory) == 0) {
		bool shared = fchown(file, directory.st_uid, directory.st_gid) == 0;
		fchmod(file, S_IRUSR | S_IWUSR | (shared ? directory.st_mode & for_group : 0));
	}
	free(copy);
	return file;
}

int place_open_private(const char *path)
{
	return open_owned(path, 0);
}

/* SQLite gives its other files the owner and the mode of this one. */
bool place_make_file(const char *path)
{
	int file = open_owned(path, S_IRGRP);
	return file >= 0 && close(file) == 0;
}

char *place_make(const char *spool, char **problem)
{
	struct stat status;
	char *directory = memory_printf("%s/" HISTORY_DIRECTORY, spool), *path = NULL;
	if (stat(spool, &status) != 0 || !make_directory(directory, &status)) {
		*problem = memory_printf("%s", strerror(errno));
	} else {
		*problem = objection(directory, S_IFDIR, status.st_uid);
		path = *problem ? NULL : place_find(directory, status.st_uid, problem);
		errno = EACCES;
	}
	free(directory);
	return path;
}
