#include "error_log.h"

#include "php.h"

#include "php_globals.h"
#include "php_syslog.h"

#include <fcntl.h>

void sonde_error_log_write(const char *message)
{
	php_log_err_with_severity(message, LOG_WARNING);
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
		fprintf(stderr, "%s\n", message);
		return;
	}
	char stamp[64];
	struct tm parts;
	time_t now = time(NULL);
	strftime(stamp, sizeof(stamp), "%d-%b-%Y %H:%M:%S UTC", gmtime_r(&now, &parts));
	dprintf(fd, "[%s] %s\n", stamp, message);
	close(fd);
}
