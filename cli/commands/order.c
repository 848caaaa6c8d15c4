#include "commands/order.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/format.h"
#include "util/message.h"
#include "util/units.h"

static bool exists(const char *pattern)
{
	glob_t found;
	bool any = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
	globfree(&found);
	return any;
}

void order_enter_spool(const char *spool)
{
	if (chdir(spool) != 0) {
		message_die("cannot open %s: %s; DIR is the directory that sonde.dir names", spool, strerror(errno));
	}
	/* A spool may be writable and yet not readable. */
	if (access(".", R_OK) != 0 || exists("[0-9]*/")) {
		return;
	}
	if (exists("*" SONDE_FILE_SUFFIX)) {
		message_die(
			"%s holds recordings itself; DIR is the directory that sonde.dir names, usually the one above", spool);
	}
	message_warning("no process has recorded in %s yet", spool);
}

void order_refuse(const char *spool, const char *name, int error)
{
	struct stat status;
	if (error == EPERM && lstat(name, &status) == 0 && status.st_uid != geteuid()) {
		message_die("%s/%s belongs to user %u; only that user and root may replace or remove it", spool, name,
			(unsigned) status.st_uid);
	}
	if (error == EACCES || error == EPERM) {
		message_die("you may not write %s; run this with sudo, or as a user who records there", spool);
	}
	message_die("cannot change %s/%s: %s", spool, name, strerror(error));
}

/* By rename, so that no process sees a number without its end. */
void order_put(const char *spool, const char *name, int64_t number, int64_t end)
{
	char temporary[64];
	const struct timespec times[] = {{0, UTIME_NOW}, {end / NS_PER_SECOND, end % NS_PER_SECOND}};

	snprintf(temporary, sizeof(temporary), ".%s-XXXXXX", name);
	int fd = mkstemp(temporary);
	if (fd < 0) {
		order_refuse(spool, name, errno);
	}
	if (ftruncate(fd, number) != 0 || futimens(fd, times) != 0 || close(fd) != 0 || rename(temporary, name) != 0) {
		int error = errno;
		unlink(temporary);
		order_refuse(spool, name, error);
	}
}
