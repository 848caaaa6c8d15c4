/* The module that `sonde run` names in an ini file. PHP prints a warning, often on standard output, for an extension
 * of another ABI or one that is loaded twice. This one fits every PHP: it hands over sonde.so where that is safe, and
 * else an empty module with the host's own ABI, leaving a note that says why.
 *
 * So it includes no PHP header, and relies only on the layouts below, which are the same in all of PHP 7 and 8. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/layout.h"

/* The start of a zend_module_entry. Its last field is the build id. */
typedef struct {
	unsigned short size;
	unsigned int api;
	unsigned char debug, zts;
	const void *ini_entry, *dependencies;
	const char *name;
} module_entry;

typedef struct {
	void *pointer;
	unsigned int type, extra;
} zval;

#define IS_STRING 6

static char directory[PATH_MAX];
static char note[2 * PATH_MAX];

static const char **build_id(module_entry *module)
{
	return (const char **) ((char *) module + module->size) - 1;
}

static module_entry *find_module(const char *name)
{
	void *registry = dlsym(RTLD_DEFAULT, "module_registry");
	/* The result is a zval, which starts with its pointer. */
	module_entry **(*find)(void *, const char *, size_t) = dlsym(RTLD_DEFAULT, "zend_hash_str_find");
	module_entry **found = registry && find ? find(registry, name, strlen(name)) : NULL;
	return found ? *found : NULL;
}

static const char *php_version(void)
{
	const char *(*version_of)(const char *) = dlsym(RTLD_DEFAULT, "zend_get_module_version");
	const char *version = version_of ? version_of("standard") : NULL;
	return version ? version : "";
}

static int open_own(const char *name, int flags)
{
	char path[PATH_MAX + 32];
	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return open(path, flags | O_CLOEXEC);
}

static void leave_note(const char *text)
{
	int descriptor = open_own(RUN_NOTES_FILE, O_WRONLY | O_APPEND);
	if (descriptor >= 0) {
		dprintf(descriptor, "%s\n", text);
		close(descriptor);
	}
}

/* Calls `visit` with the start of each NUL-ended word of a file, until it returns something. Not getdelim(): under
 * RTLD_DEEPBIND our free() is libc's, while libc's own malloc() is that of a preloaded allocator. */
static void *find_in_words(int descriptor, void *(*visit)(const char *word, void *context), void *context)
{
	FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
	if (!file) {
		return NULL;
	}
	char word[PATH_MAX + 32];
	size_t length = 0;
	void *found = NULL;
	for (int byte; !found && (byte = getc(file)) != EOF;) {
		if (byte == '\0') {
			word[length] = '\0';
			found = visit(word, context);
			length = 0;
		} else if (length < sizeof(word) - 1) {
			word[length++] = (char) byte;
		}
	}
	fclose(file);
	return found;
}

static void *defines_sonde(const char *word, void *context)
{
	bool *after_option = context;
	const char *setting = *after_option      ? word
		: strncmp(word, "-d", 2) == 0        ? word + 2
		: strncmp(word, "--define=", 9) == 0 ? word + 9
											 : "";
	*after_option = strcmp(word, "-d") == 0 || strcmp(word, "--define") == 0;
	if (strncmp(setting, "extension=", 10) != 0) {
		return NULL;
	}
	const char *name = strrchr(setting, '/');
	name = name ? name + 1 : setting + 10 + strspn(setting + 10, "\"'");
	return strncmp(name, "sonde", 5) == 0 && strchr(".\"'", name[5]) ? context : NULL;
}

/* PHP loads the extensions of its -d options after those of ini files. */
static bool is_on_command_line(void)
{
	bool after_option = false;
	return find_in_words(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC), defines_sonde, &after_option);
}

static void explain_misfit(module_entry *core, const char *path, module_entry *sonde, const char *load_error)
{
	/* The next call to dlsym frees dlerror's text. */
	char error[512];
	snprintf(error, sizeof(error), "%s", load_error ? load_error : "");
	const char *other_abi = sonde ? *build_id(sonde) : strstr(error, "undefined symbol");
	int length = snprintf(note, sizeof(note), "PHP %.40s (%.60s) was not profiled: ", php_version(), *build_id(core));
	if (other_abi) {
		snprintf(note + length, sizeof(note) - length,
			"%s is built for another PHP ABI (%s); build one with 'make PHP_CONFIG=...' for that PHP, and name it in "
			"SONDE_EXTENSION",
			path, other_abi);
	} else {
		snprintf(
			note + length, sizeof(note) - length, "%s is not Sonde's extension%s%s", path, *error ? ": " : "", error);
	}
}

static void *try_candidate(const char *path, void *context)
{
	module_entry *core = context;
	char in_extension_dir[PATH_MAX];
	if (strcmp(path, RUN_EXTENSION_DIR) == 0) {
		char *(*ini_string)(const char *, size_t, int) = dlsym(RTLD_DEFAULT, "zend_ini_string");
		const char *extension_dir = ini_string ? ini_string("extension_dir", strlen("extension_dir"), 0) : NULL;
		snprintf(in_extension_dir, sizeof(in_extension_dir), "%s/sonde.so", extension_dir ? extension_dir : "");
		path = in_extension_dir;
	}
	if (access(path, F_OK) != 0) {
		return NULL;
	}

	/* Without RTLD_DEEPBIND, which sanitizers refuse, and which would give it another allocator than PHP's. */
	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
	module_entry *(*get)(void) = library ? dlsym(library, "get_module") : NULL;
	module_entry *module = get ? get() : NULL;
	bool is_sonde = module && strcmp(module->name, "sonde") == 0;
	if (is_sonde && strcmp(*build_id(module), *build_id(core)) == 0) {
		return module;
	}
	if (!*note) {
		explain_misfit(core, path, is_sonde ? module : NULL, library ? "" : dlerror());
	}
	if (library) {
		dlclose(library);
	}
	return NULL;
}

static module_entry *empty_module(module_entry *core)
{
	static union {
		module_entry entry;
		char bytes[1024];
	} empty;
	/* Each copy of the loader in a process needs a name of its own. */
	static char name[32] = "sonde-run";
	for (int copy = 2; find_module(name); copy++) {
		snprintf(name, sizeof(name), "sonde-run-%d", copy);
	}
	empty.entry.name = name;
	if (core) {
		empty.entry = (module_entry){core->size, core->api, core->debug, core->zts, NULL, NULL, name};
		*build_id(&empty.entry) = *build_id(core);
	}
	return &empty.entry;
}

/* Whoever runs `sonde run` wants to hear of problems, which takes an explicit level. An ini file of ours would overrule
 * the user's php.ini, and a variable -d as well, so the level is added to PHP's settings only if they lack it. */
static void ask_for_messages(void)
{
	static const char name[] = "sonde.log_level", level[] = "warning";
	void *(*settings)(void) = dlsym(RTLD_DEFAULT, "php_ini_get_configuration_hash");
	void *(**intern)(const char *, size_t, bool) = dlsym(RTLD_DEFAULT, "zend_string_init_interned");
	void *(*add)(void *, const char *, size_t, zval *) = dlsym(RTLD_DEFAULT, "zend_hash_str_add");
	const char *datadog = getenv("DD_PROFILING_LOG_LEVEL");

	if (settings && intern && add && !(datadog && *datadog)) {
		add(settings(), name, strlen(name), &(zval){(*intern)(level, strlen(level), true), IS_STRING, 0});
	}
}

__attribute__((visibility("default"))) module_entry *get_module(void)
{
	Dl_info self;
	if (dladdr(directory, &self) && strrchr(self.dli_fname, '/')) {
		snprintf(directory, sizeof(directory), "%.*s", (int) (strrchr(self.dli_fname, '/') - self.dli_fname),
			self.dli_fname);
	}
	module_entry *core = find_module("core");
	if (!core) {
		leave_note("a PHP older than 7.0 was not profiled: Sonde needs 8.1 or later");
		return empty_module(NULL);
	}
	if (find_module("sonde") || is_on_command_line()) {
		ask_for_messages();
		leave_note(RUN_NOTE_LOADED);
		return empty_module(core);
	}

	module_entry *sonde = find_in_words(open_own(RUN_CANDIDATES_FILE, O_RDONLY), try_candidate, core);
	if (sonde) {
		ask_for_messages();
	} else if (!*note) {
		snprintf(note, sizeof(note),
			"PHP %s was not profiled: there is no sonde.so beside the command, in ../lib/sonde or in PHP's extension "
			"directory; name one in SONDE_EXTENSION",
			php_version());
	}
	leave_note(sonde ? RUN_NOTE_LOADED : note);
	return sonde ? sonde : empty_module(core);
}
