#include "error_log.h"
#include "engine/vm.h"

#include "php_globals.h"
#include "php_syslog.h"

#include <fcntl.h>

/* A copy stays open until the exit, which is then moments away. */
static _Atomic int standard_error = STDERR_FILENO;

void sonde_error_log_write(const char *message)
{
	php_log_err_with_severity(message, LOG_WARNING);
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

	if (path && strcmp(path, "syslog") == 0) {
		syslog(LOG_WARNING, "%s", message);
		return;
	}
	int fd = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644) : -1;
	if (fd < 0) {
		dprintf(standard_error, "%s\n", message);
		return;
	}
	char stamp[64];
	struct tm parts;
	time_t now = time(NULL);
	strftime(stamp, sizeof(stamp), "%d-%b-%Y %H:%M:%S UTC", gmtime_r(&now, &parts));
	dprintf(fd, "[%s] %s\n", stamp, message);
	close(fd);
}
