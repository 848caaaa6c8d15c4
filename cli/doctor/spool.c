/* Whether a spool can be written and read, has room, and gets data. It changes nothing there. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "analysis/overhead.h"
#include "analysis/problems.h"
#include "read/reader.h"
#include "util/text.h"
#include "util/units.h"

#define RECENT (600 * NS_PER_SECOND)
#define LITTLE_SPACE (256 << 20) /* the default of sonde.max_size */
#define NO_SPACE (1 << 20)
#define OVERHEAD_HIGH 0.05

typedef struct {
	int64_t files, bytes, newest;
	int64_t closed; /* directories and files that this user may not read */
} contents;

void spool_list_add(spool_list *spools, const char *spool)
{
	char *real = realpath(spool, NULL), *path = real ? real : memory_strdup(spool);

	for (size_t i = 0; i < spools->count; i++) {
		if (strcmp(spools->items[i], path) == 0) {
			free(path);
			return;
		}
	}
	ARRAY_PUSH(*spools, path);
}

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

/* 0 if this process could record in the spool, making what is missing of it; or else an errno. */
static int try_access(const char *spool)
{
	char *path = memory_printf("%s/%u", spool, (unsigned) geteuid()), *existing = path;
	struct stat status;
	int error = 0;

	if (lstat(path, &status) == 0 && (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())) {
		error = EEXIST;
	}
	while (!error && access(existing, W_OK | X_OK) != 0) {
		error = errno == ENOENT && strcmp(existing, ".") != 0 ? 0 : errno;
		existing = dirname(existing);
	}
	free(path);
	return error;
}

/* In a child that becomes the user, so that the kernel judges, with access lists and all. */
static int try_access_as(const char *spool, const struct passwd *user, uid_t uid, gid_t gid)
{
	int status;
	pid_t child = fork();

	if (child == 0) {
		bool became =
			(user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) == 0 && setgid(gid) == 0 && setuid(uid) == 0;
		_exit(became ? try_access(spool) : errno);
	}
	return child > 0 && waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : errno;
}

void check_spool_access(const char *who, const char *spool, const char *user, const char *group)
{
	uid_t uid = geteuid();
	int error;

	/* FPM ignores a pool's user unless root starts it. */
	if (user && uid == 0) {
		const struct passwd *account = is_number(user) ? getpwuid(strtoul(user, NULL, 10)) : getpwnam(user);
		const struct group *named = group ? getgrnam(group) : NULL;
		gid_t own = account ? account->pw_gid : getegid();
		gid_t gid = named ? named->gr_gid : group && is_number(group) ? strtoul(group, NULL, 10) : own;
		uid = account ? account->pw_uid : strtoul(user, NULL, 10);
		error = try_access_as(spool, account, uid, gid);
	} else {
		error = try_access(spool);
	}

	if (!error) {
		remark(REMARK_OK, "%s records to %s, which user %u may write", who, spool, (unsigned) uid);
	} else if (error == EEXIST) {
		remark(REMARK_PROBLEM, "%s cannot record: %s/%u is not that user's own directory", who, spool, (unsigned) uid);
		remark_remedy("move it away: sudo mv %s/%u ELSEWHERE", remark_quote(spool), (unsigned) uid);
	} else {
		remark(REMARK_PROBLEM, "%s cannot record to %s as user %u: %s", who, spool, (unsigned) uid, strerror(error));
		if (error == EACCES) {
			remark_remedy(
				"sudo install -d -m 3773 %s, and let that user pass the directories above it", remark_quote(spool));
		} else {
			remark_remedy("set sonde.dir to a directory on a writable file system");
		}
	}
}

static void add_directory(contents *to, int parent, const char *name, bool is_top)
{
	int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_top ? 0 : O_NOFOLLOW));
	DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
	struct stat status;

	if (!directory) {
		to->closed += errno == EACCES;
		return;
	}
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (is_top && is_number(entry->d_name)) {
			add_directory(to, descriptor, entry->d_name, false);
		} else if (text_ends_with(entry->d_name, SONDE_FILE_SUFFIX) &&
			fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode)) {
			to->files++;
			to->bytes += status.st_size;
			to->newest = status.st_mtime > to->newest ? status.st_mtime : to->newest;
			to->closed += faccessat(descriptor, entry->d_name, R_OK, 0) != 0 && errno == EACCES;
		}
	}
	closedir(directory);
}

static void check_space(const char *spool)
{
	struct statvfs disk;

	if (statvfs(spool, &disk) != 0) {
		return;
	}
	int64_t room = (int64_t) (disk.f_bavail * disk.f_frsize);
	bool no_inodes = disk.f_files && !disk.f_favail;
	remark_kind kind = room < NO_SPACE || no_inodes ? REMARK_PROBLEM : room < LITTLE_SPACE ? REMARK_NOTE : REMARK_OK;
	remark(kind, "%s free%s", units_bytes(room).text, no_inodes ? ", but no inodes" : "");
	if (kind != REMARK_OK) {
		remark_remedy("make room, and keep sonde.max_size, which counts for each user, below it");
	}
}

/* A high one is only a note, since a boost is meant to cost more. */
static void check_overhead(overhead of)
{
	char *text = overhead_describe(&of);

	if (text && overhead_share(&of) <= OVERHEAD_HIGH) {
		remark(REMARK_OK, "Sonde lately took %s", text);
	} else if (text) {
		remark(REMARK_NOTE, "Sonde's overhead is high: it lately took %s", text);
		remark_remedy("%s",
			of.times[SELF_COST_HOOKS] > MAX(of.times[SELF_COST_THREADS], of.times[SELF_COST_SIGNAL])
				? "lower sonde.alloc_share, or take alloc and heap, or operations, out of sonde.probes"
				: "unless a boost was on, set sonde.hz to auto or a lower rate; for deep stacks, lower "
				  "sonde.max_depth");
	}
	free(text);
}

/* Problems are only notes, since the cause may have been mended after they were written. */
static void check_recent(const char *spool, int64_t since)
{
	catalog recent = {.quiet = true, .modified_since = since};
	profile *p = profile_new();

	if (catalog_scan(&recent, (char *const *) &spool, 1)) {
		reader_read(p, &recent, NULL, &(profile_visitor){0}, 0);
	}
	char **problems = problems_describe(p);
	for (char **text = problems; *text; text++) {
		remark(REMARK_NOTE, "%s", *text);
		remark_remedy("mend the cause and restart PHP; this is from the last ten minutes that were recorded");
		free(*text);
	}
	free(problems);
	check_overhead(overhead_of(p));
	profile_free(p);
	catalog_free(&recent);
}

static void check_data(const char *spool, gid_t gid, bool expected)
{
	contents found = {0};

	add_directory(&found, AT_FDCWD, spool, true);
	if (found.closed) {
		const struct group *group = getgrgid(gid);
		remark(REMARK_NOTE, "you may not read all that is recorded");
		if (group && gid != 0) {
			remark_remedy("use sudo, or join the spool's group and log in again: sudo usermod -aG %s $USER",
				remark_quote(group->gr_name));
		} else {
			remark_remedy("use sudo, or give the spool a group of yours and the mode 3773");
		}
	}
	if (found.files) {
		int64_t now = units_now() / NS_PER_SECOND;
		int64_t age = (found.newest < now ? now - found.newest : 0) * NS_PER_SECOND;
		remark(age < RECENT ? REMARK_OK : REMARK_NOTE, "%s in %s file%s, last written %s ago",
			units_bytes(found.bytes).text, units_count(found.files).text, units_plural(found.files),
			age ? units_duration(age).text : "a moment");
		if (age >= RECENT) {
			remark_remedy("idle workers write nothing; if there were requests since, see PHP's error log");
		}
		check_recent(spool, now * NS_PER_SECOND - age - RECENT);
	} else if (!found.closed) {
		remark(expected ? REMARK_PROBLEM : REMARK_NOTE, "there are no recordings");
		remark_remedy("restart PHP after changing its settings, make a request, and see its error log");
	}
}

void check_spool(const char *spool, bool expected)
{
	struct stat status;

	remark_heading("Spool: %s", spool);
	int error = stat(spool, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
	if (error == ENOENT) {
		remark(expected ? REMARK_PROBLEM : REMARK_NOTE, "it does not exist");
		remark_remedy("PHP creates it when it first records; compare the name with sonde.dir");
	} else if (error) {
		remark(REMARK_PROBLEM, "it cannot be opened: %s", strerror(error));
		remark_remedy("%s", error == EACCES ? "run this with sudo" : "sonde.dir must name a directory");
	} else {
		if ((status.st_mode & S_IWOTH) && !(status.st_mode & S_ISVTX)) {
			remark(REMARK_PROBLEM, "any user may move or replace the directories of the others");
			remark_remedy("sudo chmod +t %s", remark_quote(spool));
		}
		check_space(spool);
		check_data(spool, status.st_gid, expected);
		check_history(spool, status.st_uid);
	}
}
