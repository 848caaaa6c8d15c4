#include "error_log.h"
#include "engine/vm.h"
#include "settings/settings.h"

#include "SAPI.h"
#include "php_globals.h"
#include "php_syslog.h"

#include <fcntl.h>

/* A copy stays open until the exit, which is then moments away. */
static _Atomic int standard_error = STDERR_FILENO;

/* A parent may take any word there for a failure, as PHPUnit does. Only a server's is known to be a log. */
static bool may_use_standard_error(void)
{
	static const char *const servers[] = {"fpm-fcgi", "apache2handler", "litespeed", "frankenphp"};

	for (size_t i = 0; i < SONDE_COUNT(servers); i++) {
		if (strcmp(sapi_module.name, servers[i]) == 0) {
			return true;
		}
	}
	return sonde_settings_is_given(&sonde_settings.log_level);
}

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat open_file;
	return fstat(fd, &open_file) == 0 && open_file.st_dev == file->st_dev && open_file.st_ino == file->st_ino;
}

/* As with error_log=/dev/stderr. */
static bool is_standard_stream(const char *path)
{
	struct stat file;
	return stat(path, &file) == 0 && (is_open_as(&file, STDOUT_FILENO) || is_open_as(&file, standard_error));
}

void sonde_error_log_write(const char *message)
{
	/* PHP's own function turns to standard error whenever it has no log. */
	if (may_use_standard_error()) {
		php_log_err_with_severity(message, LOG_WARNING);
	} else {
		sonde_error_log_write_late(message);
	}
}

void sonde_error_log_prepare_late(void)
{
	if (SONDE_CLI_CLOSES_STDERR && sonde_vm_is_command_line() && standard_error == STDERR_FILENO) {
		standard_error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	}
}

/* PHP's own function formats the time with state that only a request has. */
void sonde_error_log_write_late(const char *message)
{
	const char *path = PG(error_log);
	bool anywhere = may_use_standard_error();

	if (path && strcmp(path, "syslog") == 0) {
		syslog(LOG_WARNING, "%s", message);
		return;
	}
	bool has_log = path && (anywhere || !is_standard_stream(path));
	int fd = has_log ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0644) : -1;
	if (fd < 0) {
		if (anywhere) {
			dprintf(standard_error, "%s\n", message);
		}
		return;
	}
	char stamp[64];
	struct tm parts;
	time_t now = time(NULL);
	strftime(stamp, sizeof(stamp), "%d-%b-%Y %H:%M:%S UTC", gmtime_r(&now, &parts));
	dprintf(fd, "[%s] %s\n", stamp, message);
	close(fd);
}
