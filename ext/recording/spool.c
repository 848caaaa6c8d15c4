#include "spool.h"
#include "jail.h"
#include "log.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define DIRECTORY_MODE 0750
#define FILE_MODE 0640
/* For a step that fails because the user has just changed: for good, or back and forth all the time. */
#define TRIES 3
#define TRIES_PRIVILEGED 256

static bool may_try_again(const sonde_spool *spool, int tries)
{
	int error = errno;
	uid_t real, effective, saved;
	bool privileged = getresuid(&real, &effective, &saved) == 0 && (!effective || real != effective || real != saved);

	errno = error;
	return (error == EACCES || error == EPERM || error == ENOENT) &&
		tries < (privileged && !spool->refused ? TRIES_PRIVILEGED : TRIES);
}

static void create_at(int from, const char *path, mode_t mode)
{
	char parent[PATH_MAX];

	snprintf(parent, sizeof(parent), "%s", path);
	for (char *slash = strchr(parent, '/'); slash && slash[1]; slash = strchr(slash + 1, '/')) {
		*slash = 0;
		mkdirat(from, parent, 0755);
		*slash = '/';
	}
	if (mkdirat(from, path, 0700) == 0) {
		int fd = openat(from, path, O_RDONLY | O_DIRECTORY | SONDE_OPEN_FLAGS);
		if (fd >= 0) {
			fchmod(fd, mode);
			close(fd);
		}
	}
}

void sonde_spool_create(const char *path, mode_t mode)
{
	create_at(AT_FDCWD, path, mode);
}

/* Fails with EXDEV rather than make a spool in a jail, even one that is entered meanwhile. */
static int open_root(const sonde_spool_options *options)
{
	const char *path = options->path;
	int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root >= 0 || errno != ENOENT) {
		return root;
	}
	int home = sonde_jail_open_home();
	if (home < 0) {
		return -1;
	}
	/* Not setgid, or this user's group could read what the others record. */
	create_at(
		*path == '/' ? home : AT_FDCWD, path + strspn(path, "/"), options->shared ? S_ISVTX | 0733 : DIRECTORY_MODE);
	int why_not = errno;
	close(home);
	root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	errno = why_not == EEXIST ? ENOENT : why_not;
	return root;
}

/* Lets the spool's group read what was just made, whatever the umask. A user outside that group needs a setgid spool
 * for this. Fails with EPERM if it was made as another user than the directory's. */
static bool share(const sonde_spool *spool, int fd, mode_t mode)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || status.st_uid != spool->user) {
		errno = EPERM;
		return false;
	}
	if (status.st_gid != spool->group && fchown(fd, -1, spool->group) != 0 && geteuid() == spool->user) {
		sonde_log_note(SONDE_LOG_INFO, NULL, "recordings keep this user's group, since the spool is not setgid");
	}
	/* An outsider's chmod would clear an inherited setgid bit. */
	for (int tries = 1; (status.st_mode & 0777) != mode; tries++) {
		if (fchmod(fd, mode | (status.st_mode & S_ISGID)) == 0 || !may_try_again(spool, tries)) {
			break;
		}
	}
	return true;
}

static void discard(const sonde_spool *spool, int directory, const char *name, int flags)
{
	int error = errno;

	for (int tries = 1; unlinkat(directory, name, flags) != 0 && errno != ENOENT && may_try_again(spool, tries);
		 tries++) {
	}
	errno = error;
}

/* It gets its name only once its owner is known: a directory of the wrong owner would shut that user out for good. */
static bool create_user_directory(const sonde_spool *spool, int root, const char *name)
{
	char draft[64];

	snprintf(draft, sizeof(draft), SONDE_DRAFT "-%d-%lld", (int) getpid(), (long long) sonde_now());
	if (mkdirat(root, draft, DIRECTORY_MODE) != 0) {
		return false;
	}
	int fd = openat(root, draft, O_RDONLY | O_DIRECTORY | SONDE_OPEN_FLAGS);
	bool named = fd >= 0 && share(spool, fd, DIRECTORY_MODE) && renameat(root, draft, root, name) == 0;
	if (!named) {
		discard(spool, root, draft, AT_REMOVEDIR);
	}
	if (fd >= 0) {
		close(fd);
	}
	return named || errno == ENOTEMPTY || errno == EEXIST;
}

static int open_user_directory(sonde_spool *spool, int root)
{
	char name[16];
	struct stat status;

	if (fstat(root, &status) != 0) {
		return -1;
	}
	if (sonde_jail_has_replaced(&status)) {
		sonde_log_note(SONDE_LOG_WARNING, NULL,
			"the process has changed its root directory or mount namespace, and records to the %s that it sees now",
			spool->options.path);
	}
	/* A shared spool that some worker made has that worker's group, which is not to read what root records. */
	bool is_a_workers = (status.st_mode & (S_IWOTH | S_ISGID)) == S_IWOTH && status.st_uid != 0;
	spool->group = is_a_workers && status.st_uid != spool->user ? getegid() : status.st_gid;
	snprintf(name, sizeof(name), "%u", (unsigned) spool->user);

	int fd = openat(root, name, O_RDONLY | O_DIRECTORY | SONDE_OPEN_FLAGS);
	if (fd < 0 && errno == ENOENT && create_user_directory(spool, root, name)) {
		fd = openat(root, name, O_RDONLY | O_DIRECTORY | SONDE_OPEN_FLAGS);
	}
	/* In a shared spool, another user may have made it first. */
	if (fd >= 0 && (fstat(fd, &status) != 0 || status.st_uid != spool->user)) {
		close(fd);
		errno = EPERM;
		return -1;
	}
	return fd;
}

static void open_directory(sonde_spool *spool)
{
	spool->user = geteuid();
	int root = open_root(&spool->options);

	spool->directory = root < 0 ? -1 : open_user_directory(spool, root);
	spool->error = errno;
	if (root >= 0) {
		close(root);
	}
}

bool sonde_spool_open(sonde_spool *spool)
{
	struct stat status;

	if (spool->options.shared) {
		sonde_jail_accept();
	}
	open_directory(spool);
	spool->file = -1;
	if (spool->directory >= 0 && spool->name[0]) {
		spool->file = openat(spool->directory, spool->name, O_WRONLY | SONDE_OPEN_FLAGS);
	}
	/* Where locks do not work, nothing is packed either. */
	return spool->file >= 0 && (flock(spool->file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
		fstat(spool->file, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0 &&
		(uint64_t) status.st_size == spool->size;
}

bool sonde_spool_is_foreign(const sonde_spool *spool, const char *name)
{
	int error = errno;
	struct stat status;
	bool foreign = fstatat(spool->directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		(status.st_uid != spool->user || (status.st_mode & 0600) != 0600);

	errno = error;
	return foreign;
}

/* Where descriptors are shared with the application, a child that it has just forked would keep the lock. */
void sonde_spool_release(int fd)
{
	flock(fd, LOCK_UN);
	close(fd);
}

void sonde_spool_leave_file(sonde_spool *spool)
{
	if (spool->file >= 0) {
		sonde_spool_release(spool->file);
	}
	spool->file = -1;
	spool->name[0] = 0;
	spool->usage = spool->gained = 0;
	spool->size = 0;
}

static int create_file(const sonde_spool *spool, const char *name)
{
	int fd = openat(spool->directory, name, O_WRONLY | O_CREAT | O_EXCL | SONDE_OPEN_FLAGS, FILE_MODE);

	if (fd >= 0 && !share(spool, fd, FILE_MODE)) {
		close(fd);
		discard(spool, spool->directory, name, 0);
		return -1;
	}
	return fd;
}

int sonde_spool_draft(const sonde_spool *spool)
{
	return create_file(spool, SONDE_DRAFT);
}

bool sonde_spool_publish(const sonde_spool *spool, int draft, const char *name)
{
	struct stat own, found;
	/* If the sweeps' lock is deleted by hand, two may run, and the draft of that name be the other's. */
	bool named = name && fstat(draft, &own) == 0 &&
		renameat(spool->directory, SONDE_DRAFT, spool->directory, name) == 0 &&
		fstatat(spool->directory, name, &found, AT_SYMLINK_NOFOLLOW) == 0 && found.st_ino == own.st_ino;

	if (!named) {
		discard(spool, spool->directory, SONDE_DRAFT, 0);
	}
	return close(draft) == 0 && named;
}

/* A segment's first chunk may go to the directory of whichever user the process is by now. Sets errno. */
static bool begin_file(sonde_spool *spool, const sonde_segment_header *header)
{
	const uint8_t *id = header->id;

	snprintf(spool->name, sizeof(spool->name), "%lld-%d-%02x%02x%02x%02x" SONDE_FILE_SUFFIX,
		(long long) (header->unix_start / SONDE_MS), (int) header->pid, id[0], id[1], id[2], id[3]);
	for (int tries = 1;; tries++) {
		errno = spool->error;
		if (spool->directory >= 0 && (spool->file = create_file(spool, spool->name)) >= 0) {
			flock(spool->file, LOCK_EX | LOCK_NB);
			return true;
		}
		if (!may_try_again(spool, tries)) {
			return false;
		}
		sonde_spool_close(spool);
		open_directory(spool);
	}
}

int sonde_spool_check_chunk(const sonde_spool *spool, const sonde_buffer *chunk)
{
	if (chunk->failed) {
		return ENOMEM;
	}
	return spool->options.max_size && chunk->length > spool->options.max_size ? EFBIG : 0;
}

static int append(sonde_spool *spool, const sonde_segment_header *header, const sonde_buffer *chunk)
{
	int unfit = sonde_spool_check_chunk(spool, chunk);

	if (unfit) {
		return unfit;
	}
	if (spool->file < 0 && !begin_file(spool, header)) {
		return errno;
	}

	for (size_t done = 0; done < chunk->length;) {
		ssize_t written = pwrite(spool->file, chunk->bytes + done, chunk->length - done, (off_t) (spool->size + done));
		if (written <= 0) {
			int error = written < 0 ? errno : EIO;
			if (spool->size == 0) {
				unlinkat(spool->directory, spool->name, 0);
			} else if (ftruncate(spool->file, (off_t) spool->size) != 0) {
				sonde_log_note(SONDE_LOG_INFO, NULL, "a recording ends in part of a chunk, which readers skip");
			}
			return error;
		}
		done += written;
	}
	spool->size += chunk->length;
	return 0;
}

bool sonde_spool_append(sonde_spool *spool, const sonde_segment_header *header, const sonde_buffer *chunk)
{
	int error = append(spool, header, chunk);

	spool->refused = error != 0;
	if (error == EXDEV) {
		sonde_log_note(SONDE_LOG_ERROR, NULL,
			"cannot write to %s: the process has changed its root directory or mount namespace; data is dropped "
			"until that directory is mounted or made there",
			spool->options.path);
	} else if (error) {
		errno = error;
		sonde_log_note(SONDE_LOG_ERROR, NULL, "cannot write to %s/%u: %m; data is dropped until that is mended",
			spool->options.path, (unsigned) geteuid());
	}
	return error == 0;
}

void sonde_spool_close(sonde_spool *spool)
{
	if (spool->file >= 0) {
		sonde_spool_release(spool->file);
	}
	if (spool->directory >= 0) {
		close(spool->directory);
	}
	spool->file = spool->directory = -1;
}
