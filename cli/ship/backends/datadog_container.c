#include "ship/backends/datadog_container.h"

#include <fcntl.h>
#include <regex.h>
#include <stdint.h>
#include <sys/stat.h>

#include "util/files.h"
#include "util/memory.h"

#define HOST_CGROUP_NAMESPACE 0xEFFFFFFBU

#define HEX "[0-9a-f]"
#define DOCKER_ID HEX "{64}"
#define FARGATE_ID HEX "{32}-[0-9]+"
#define UUID HEX "{8}([-_]" HEX "{4}){4}(" HEX "{8})?" /* Cloud Foundry's lacks the last eight digits */

/* Appends the first group of the first line that matches. */
static bool find(buffer *to, const char *cgroups, const char *pattern)
{
	regex_t compiled;
	regmatch_t groups[2];
	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) != 0) {
		return false;
	}
	bool found = regexec(&compiled, cgroups, COUNT_OF(groups), groups, 0) == 0;
	if (found) {
		buffer_add(to, cgroups + groups[1].rm_so, (size_t) (groups[1].rm_eo - groups[1].rm_so));
	}
	regfree(&compiled);
	return found;
}

/* Further up in a path, a UUID is a pod's or a task's. Docker's id is there if the container has cgroups of its own. */
static bool find_id(buffer *to, const char *cgroups)
{
	return find(to, cgroups, "(" DOCKER_ID "|" FARGATE_ID "|" UUID ")(\\.scope(/[^/]+)?)?$") ||
		find(to, cgroups, "(" DOCKER_ID ")");
}

/* A cgroup namespace hides the id, and the Agent then goes by the inode: in version 1, that of the memory controller.
 */
static bool stat_own_cgroup(const char *cgroups, struct stat *status)
{
	if (stat("/proc/self/ns/cgroup", status) != 0 || status->st_ino == HOST_CGROUP_NAMESPACE) {
		return false;
	}
	buffer path = {0};
	bool first_version = find(&path, cgroups, "^[0-9]+:memory:(.*)");
	bool found = first_version || find(&path, cgroups, "^0::(.*)");
	char *whole = memory_printf("/sys/fs/cgroup%s%s", first_version ? "/memory" : "", buffer_text(&path));
	found = found && stat(whole, status) == 0;
	free(whole);
	buffer_free(&path);
	return found;
}

void datadog_container_add_headers(buffer *lines)
{
	buffer cgroups = {0}, id = {0};
	struct stat status;
	files_read(open("/proc/self/cgroup", O_RDONLY | O_CLOEXEC), SIZE_MAX, &cgroups);
	if (find_id(&id, buffer_text(&cgroups))) {
		buffer_printf(lines, "Datadog-Container-ID: %s\nDatadog-Entity-ID: ci-%s\n", id.data, id.data);
	} else if (stat_own_cgroup(buffer_text(&cgroups), &status)) {
		buffer_printf(lines, "Datadog-Entity-ID: in-%ju\n", (uintmax_t) status.st_ino);
	}
	buffer_free(&cgroups);
	buffer_free(&id);
}
