#include "doctor/php_info.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "util/files.h"
#include "util/message.h"
#include "util/text.h"

#define ARROW " => "

/* The temporary directory hides the configured one, so PHP is made to show that as a setting of no consequence. */
#define MIRROR "user_agent"

static capture ask(const char *binary, bool through_run)
{
	const char *parent = getenv("TMPDIR");
	char *directory = memory_printf("%s/sonde-doctor-XXXXXX", parent && *parent ? parent : "/tmp");
	if (!mkdtemp(directory)) {
		message_die("cannot create %s: %s; name another place in TMPDIR", directory, strerror(errno));
	}
	char *variable = memory_printf("SONDE_DIR=%s", directory);
	char *recording = memory_printf("%s/run.sonde", directory);
	const char *mirror = MIRROR "=${sonde.dir}";
	const char *plain[] = {binary, "-d", mirror, "-i", NULL};
	const char *wrapped[] = {"/proc/self/exe", "run", "-o", recording, "--", binary, "-i", NULL};

	capture output = capture_run(through_run ? wrapped : plain, variable);
	files_remove_tree(directory);
	free(recording);
	free(variable);
	free(directory);
	return output;
}

/* A module's section opens with its name between empty lines. */
static bool is_heading(const php_info *info, size_t index)
{
	char *const *lines = info->output.lines.items;
	return index > 0 && index + 1 < info->output.lines.count && !*lines[index - 1] && !*lines[index + 1] &&
		*lines[index] && !strstr(lines[index], ARROW);
}

static size_t find_heading(const php_info *info, const char *name, size_t from)
{
	while (from < info->output.lines.count &&
		!(is_heading(info, from) && (!name || strcasecmp(info->output.lines.items[from], name) == 0))) {
		from++;
	}
	return from;
}

static char *configured_dir(const php_info *info)
{
	const char *variable = getenv("SONDE_DIR");
	if (variable) {
		return memory_strdup(variable);
	}
	/* The row has the value twice, as local and as master. */
	const char *both = php_info_value(info, MIRROR);
	if (strlen(both) < strlen(ARROW) || text_starts_with(both, "no value")) {
		return memory_strdup("");
	}
	return memory_printf("%.*s", (int) ((strlen(both) - strlen(ARROW)) / 2), both);
}

php_info php_info_read(const char *binary, bool through_run)
{
	php_info info = {.binary = binary, .through_run = through_run, .output = ask(binary, through_run)};
	info.first = find_heading(&info, "sonde", 0);
	info.end = info.first < info.output.lines.count ? find_heading(&info, NULL, info.first + 1) : info.first;
	info.dir = configured_dir(&info);
	return info;
}

void php_info_free(php_info *info)
{
	capture_free(&info->output);
	free(info->dir);
}

bool php_info_has_sonde(const php_info *info)
{
	return info->first < info->end;
}

bool php_info_has_module(const php_info *info, const char *name)
{
	return find_heading(info, name, 0) < info->output.lines.count;
}

const char *php_info_match(const char *line, const char *name)
{
	size_t length = strlen(name);
	return text_starts_with(line, name) && text_starts_with(line + length, ARROW) ? line + length + strlen(ARROW)
																				  : NULL;
}

static const char *value_between(const php_info *info, size_t first, size_t end, const char *name)
{
	for (size_t i = first; i < end; i++) {
		const char *value = php_info_match(info->output.lines.items[i], name);
		if (value) {
			return value;
		}
	}
	return "";
}

const char *php_info_value(const php_info *info, const char *name)
{
	return value_between(info, 0, info->output.lines.count, name);
}

const char *php_info_sonde_value(const php_info *info, const char *name)
{
	return value_between(info, info->first, info->end, name);
}
