#include "serve/zone.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "util/memory.h"
#include "util/message.h"
#include "util/text.h"

#define OPTION "--zone="
#define DIRECTORY "/usr/share/zoneinfo/"
/* Without the dot, no name leads out of the directory. */
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-"

/* The value of TZ, for the caller to free, or NULL. */
static char *value_for(const char *zone)
{
	if (fnmatch("[-+][01][0-9]:[0-5][0-9]", zone, 0) == 0) {
		return memory_printf("UTC%c%s", *zone == '+' ? '-' : '+', zone + 1); /* POSIX counts westwards */
	}
	char *value = memory_printf(":" DIRECTORY "%s", zone);
	struct stat status;
	if (zone[strspn(zone, NAME_CHARACTERS)] || stat(value + 1, &status) != 0 || !S_ISREG(status.st_mode)) {
		free(value);
		return NULL;
	}
	return value;
}

int zone_take_options(int argc, char **argv)
{
	const char *asked = NULL;
	char *value = NULL;
	bool are_inputs = false;
	int kept = 0;
	for (int i = 0; i < argc; i++) {
		are_inputs |= strcmp(argv[i], "--") == 0;
		if (are_inputs || !text_starts_with(argv[i], OPTION)) {
			argv[kept++] = argv[i];
		} else if (!value) {
			asked = argv[i] + strlen(OPTION);
			value = value_for(asked);
		}
	}
	if (value) {
		setenv("TZ", value, true);
		tzset();
		free(value);
	} else if (asked) {
		message_usage("zone takes a name that the server knows, such as Europe/Berlin, or an offset, such as +05:30, "
					  "not '%s'",
			asked);
	}
	return kept;
}
