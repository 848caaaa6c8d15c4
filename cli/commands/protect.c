#include "commands/protect.h"

#include <string.h>

#include "profile/source.h"
#include "util/message.h"

static bool is_recording(const char *path)
{
	struct stat status;
	source file;
	if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !source_open(&file, path)) {
		return false;
	}
	cursor start = source_bytes(&file, 0, SONDE_MAGIC_SIZE);
	bool found = cursor_left(&start) == SONDE_MAGIC_SIZE && memcmp(start.at, SONDE_MAGIC, SONDE_MAGIC_SIZE) == 0;
	source_close(&file);
	return found;
}

void protect_recordings(const query *what, const char *output_path)
{
	query_protect_inputs(what, output_path);
	/* As after `--html *.sonde`, where the output's name was forgotten. */
	if (output_path && is_recording(output_path)) {
		message_usage("the output '%s' would replace a recording; name another file", output_path);
	}
}
