#include "jail.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
	dev_t device;
	ino_t inode; /* 0 if unknown */
} identity;

static struct {
	identity root, mounts, spool;
	bool accepted;
} home;

static identity identity_at(int directory, const char *path)
{
	struct stat status;
	return fstatat(directory, path, &status, AT_EMPTY_PATH) == 0 ? (identity){status.st_dev, status.st_ino}
																 : (identity){0};
}

static identity mount_namespace(void)
{
	return identity_at(AT_FDCWD, "/proc/thread-self/ns/mnt");
}

static bool differ(identity a, identity b)
{
	return a.inode && b.inode && (a.device != b.device || a.inode != b.inode);
}

/* On loading, because a script can call chroot() before the writer thread has run at all. */
__attribute__((constructor)) static void note_home(void)
{
	home.root = identity_at(AT_FDCWD, "/");
	home.mounts = mount_namespace();
}

void sonde_jail_accept(void)
{
	if (!home.accepted) {
		home.accepted = true;
		note_home();
	}
}

int sonde_jail_open_home(void)
{
	int root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root >= 0 && (differ(home.root, identity_at(root, "")) || differ(home.mounts, mount_namespace()))) {
		close(root);
		errno = EXDEV;
		return -1;
	}
	return root;
}

bool sonde_jail_has_replaced(const struct stat *spool)
{
	identity found = {spool->st_dev, spool->st_ino};

	if (home.spool.inode && !differ(home.spool, found)) {
		return false;
	}
	home.spool = found;
	int root = sonde_jail_open_home();
	if (root >= 0) {
		close(root);
	}
	return root < 0 && errno == EXDEV;
}
