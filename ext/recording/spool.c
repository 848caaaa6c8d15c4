#include "spool.h"
#include "log.h"
#include "sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY_MODE 0750
#define FILE_MODE 0640
#define CAREFULLY (O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK)

void sonde_spool_create(const char *path, mode_t mode)
{
	char parent[PATH_MAX];

	snprintf(parent, sizeof(parent), "%s", path);
	for (char *slash = strchr(parent + 1, '/'); slash && slash[1]; slash = strchr(slash + 1, '/')) {
		*slash = 0;
		mkdir(parent, 0755);
		*slash = '/';
	}
	if (mkdir(path, 0700) == 0) {
		int fd = open(path, O_RDONLY | O_DIRECTORY | CAREFULLY);
		if (fd >= 0) {
			fchmod(fd, mode);
			close(fd);
		}
	}
}

/* Lets the spool's group read it, whatever the umask. A user outside that group needs a setgid spool for this. */
static void share(int fd, gid_t group, mode_t mode)
{
	struct stat status;

	if (fstat(fd, &status) != 0) {
		return;
	}
	if (status.st_gid != group && fchown(fd, -1, group) != 0) {
		sonde_log_note(SONDE_LOG_INFO, NULL, "recordings keep this user's group, since the spool is not setgid");
	}
	/* An outsider's chmod would clear an inherited setgid bit. */
	if ((status.st_mode & 0777) != mode) {
		fchmod(fd, mode | (status.st_mode & S_ISGID));
	}
}

static int open_user_directory(sonde_spool *spool, int root)
{
	char name[16];
	struct stat status;
	uid_t uid = geteuid();

	if (fstat(root, &status) != 0) {
		return -1;
	}
	spool->group = status.st_gid;
	snprintf(name, sizeof(name), "%u", (unsigned) uid);

	int fd = openat(root, name, O_RDONLY | O_DIRECTORY | CAREFULLY);
	if (fd < 0 && errno == ENOENT && (mkdirat(root, name, DIRECTORY_MODE) == 0 || errno == EEXIST)) {
		fd = openat(root, name, O_RDONLY | O_DIRECTORY | CAREFULLY);
		if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == uid) {
			share(fd, spool->group, DIRECTORY_MODE);
		}
	}
	/* In a shared spool, another user may have made it first. */
	if (fd >= 0 && (fstat(fd, &status) != 0 || status.st_uid != uid)) {
		close(fd);
		errno = EPERM;
		return -1;
	}
	return fd;
}

bool sonde_spool_open(sonde_spool *spool)
{
	struct stat status;
	int root = open(spool->options.path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root < 0 && errno == ENOENT) {
		/* Not setgid, or this user's group could read what the others record. */
		sonde_spool_create(spool->options.path, spool->options.shared ? S_ISVTX | 0733 : DIRECTORY_MODE);
		int why_not = errno;
		root = open(spool->options.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
		errno = why_not;
	}
	spool->directory = root < 0 ? -1 : open_user_directory(spool, root);
	spool->error = errno;
	if (root >= 0) {
		close(root);
	}

	spool->file = -1;
	if (spool->directory >= 0 && spool->name[0]) {
		spool->file = openat(spool->directory, spool->name, O_WRONLY | CAREFULLY);
	}
	return spool->file >= 0 && fstat(spool->file, &status) == 0 && S_ISREG(status.st_mode) &&
		(uint64_t) status.st_size == spool->size;
}

void sonde_spool_leave_file(sonde_spool *spool)
{
	if (spool->file >= 0) {
		close(spool->file);
	}
	spool->file = -1;
	spool->name[0] = 0;
	spool->size = 0;
}

static bool create_file(sonde_spool *spool, const sonde_segment_header *header)
{
	const uint8_t *id = header->id;

	snprintf(spool->name, sizeof(spool->name), "%lld-%d-%02x%02x%02x%02x" SONDE_FILE_SUFFIX,
		(long long) (header->unix_start / SONDE_MS), (int) header->pid, id[0], id[1], id[2], id[3]);
	spool->file = openat(spool->directory, spool->name, O_WRONLY | O_CREAT | O_EXCL | CAREFULLY, FILE_MODE);
	if (spool->file >= 0) {
		share(spool->file, spool->group, FILE_MODE);
	}
	return spool->file >= 0;
}

static int append(sonde_spool *spool, const sonde_segment_header *header, const sonde_buffer *chunk)
{
	if (spool->directory < 0) {
		return spool->error;
	}
	if (chunk->failed) {
		return ENOMEM;
	}
	if (spool->options.max_size && chunk->length > spool->options.max_size) {
		return EFBIG;
	}
	sonde_sweep_make_room(spool, chunk->length);
	if (spool->file < 0 && !create_file(spool, header)) {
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

	if (error) {
		errno = error;
		sonde_log_note(SONDE_LOG_ERROR, NULL, "cannot write to %s/%u: %m; data is dropped until that is mended",
			spool->options.path, (unsigned) geteuid());
	}
	return error == 0;
}

void sonde_spool_close(sonde_spool *spool)
{
	if (spool->file >= 0) {
		close(spool->file);
	}
	if (spool->directory >= 0) {
		close(spool->directory);
	}
	spool->file = spool->directory = -1;
}

uint32_t sonde_spool_boost(const sonde_spool *spool)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/" SONDE_BOOST_FILE, spool->options.path);
	if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > SONDE_HZ_MAX ||
		(status.st_mode & S_IWOTH)) {
		return 0;
	}
	int64_t now = sonde_clock(CLOCK_REALTIME), seconds_left = status.st_mtim.tv_sec - now / SONDE_SECOND;
	if (seconds_left < 0 || seconds_left > SONDE_BOOST_MAX_SECONDS + 1) {
		return 0;
	}
	return status.st_mtim.tv_sec * SONDE_SECOND + status.st_mtim.tv_nsec > now ? status.st_size : 0;
}
