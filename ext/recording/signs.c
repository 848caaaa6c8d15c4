#include "signs.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Whether a file that asks for something is there, and has not lapsed. */
static bool is_asking(const char *directory, const char *name, int64_t most_seconds, struct stat *status)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	if (lstat(path, status) != 0 || !S_ISREG(status->st_mode) || (status->st_mode & S_IWOTH)) {
		return false;
	}
	int64_t now = sonde_clock(CLOCK_REALTIME), seconds_left = status->st_mtim.tv_sec - now / SONDE_SECOND;
	return seconds_left >= 0 && seconds_left <= most_seconds + 1 && sonde_modified(status) > now;
}

uint32_t sonde_signs_boost(const char *directory)
{
	struct stat status;

	return is_asking(directory, SONDE_BOOST_FILE, SONDE_BOOST_MAX_SECONDS, &status) && status.st_size <= SONDE_HZ_MAX
		? status.st_size
		: 0;
}

/* Every user of a host may write to its spool, and must not be able to have another's workers copied. */
int64_t sonde_signs_question(const char *directory)
{
	struct stat status;

	if (!is_asking(directory, SONDE_ASK_FILE, SONDE_ASK_MAX_SECONDS, &status) || (status.st_mode & S_IWGRP) ||
		(status.st_uid != 0 && status.st_uid != geteuid()) || (status.st_size && status.st_size != getpid())) {
		return 0;
	}
	return (sonde_modified(&status) & ~SONDE_ASKED_BY_PID) | (status.st_size ? SONDE_ASKED_BY_PID : 0);
}

/* Two that look in the same microsecond both get the turn. Where the file cannot be had, everybody does. */
bool sonde_signs_take_turn(const char *directory, int64_t gap)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/" SONDE_TURN_FILE, directory);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | SONDE_OPEN_FLAGS, 0);
	bool ours = true;
	if (fd >= 0) {
		fchmod(fd, 0622);
		close(fd);
	} else if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0 && status.st_nlink == 1) {
		ours = llabs(sonde_clock(CLOCK_REALTIME) / SONDE_SECOND - status.st_mtim.tv_sec) >= gap / SONDE_SECOND;
		if (ours) {
			utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
		}
	}
	return ours;
}
