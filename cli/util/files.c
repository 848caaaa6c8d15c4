#include "util/files.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool files_read(int descriptor, size_t most, buffer *to)
{
	if (descriptor < 0) {
		return false;
	}
	char block[65536];
	ssize_t length;
	while ((length = read(descriptor, block, sizeof(block))) > 0 && (size_t) length <= most) {
		buffer_add(to, block, (size_t) length);
		most -= (size_t) length;
	}
	int error = length > 0 ? EFBIG : errno;
	close(descriptor);
	errno = error;
	return length == 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	remove(path);
	return 0;
}

void files_remove_tree(const char *path)
{
	nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

char *files_own_directory(void)
{
	char *path = realpath("/proc/self/exe", NULL);
	if (path) {
		*strrchr(path, '/') = '\0';
	}
	return path;
}
