#include "commands/protect.h"

#include <string.h>

#include "read/source.h"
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

static void protect_inputs(const query *what, const char *output_path)
{
	struct stat output, input;
	if (!output_path || stat(output_path, &output) != 0 || !S_ISREG(output.st_mode)) {
		return;
	}
	for (size_t i = 0; i < what->input_count; i++) {
		if (stat(what->inputs[i], &input) == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
			message_usage("the output '%s' is also an input; it would replace the recording", output_path);
		}
	}
}

void protect_recordings(const query *what, const char *output_path)
{
	protect_inputs(what, output_path);
	/* As after `--html *.sonde`, where the output's name was forgotten. */
	if (output_path && is_recording(output_path)) {
		message_usage("the output '%s' would replace a recording; name another file", output_path);
	}
}
