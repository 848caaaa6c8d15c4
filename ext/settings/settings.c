/* Finds each setting's value: the environment first, then php.ini, then Datadog's variables, then the default. */
#include "settings.h"
#include "engine/compat.h"
#include "format/format.h"
#include "recording/fold.h"
#include "recording/log.h"

#include "php_ini.h"

struct sonde_settings sonde_settings;

typedef struct {
	const char *ini_name;
	const sonde_setting_type *type;
	const char *usual;
	uint64_t least, greatest;
	const char *stand_in;
	void *value;
} setting;

static const setting settings[] = {
#define SETTING(name, type, usual, least, greatest, stand_in, meaning) \
	{"sonde." #name, &sonde_type_##type, usual, least, greatest, stand_in, &sonde_settings.name},
#include "settings.def"
#undef SETTING
};

/* clang-format off */
PHP_INI_BEGIN()
#define SETTING(name, type, usual, ...) PHP_INI_ENTRY("sonde." #name, usual, PHP_INI_SYSTEM, NULL)
#include "settings.def"
#undef SETTING
PHP_INI_END()
/* clang-format on */

static struct {
	char *text;
	char origin[48];
	bool given;
} chosen[SONDE_COUNT(settings)];

/* Our variables as they were at start-up, since FPM clears its workers' environment. */
static HashTable first_environment;

/* Not strdup() or asprintf(): under RTLD_DEEPBIND our free() is libc's, and their malloc() a preloaded allocator's. */
static char *copy_of(sonde_text text)
{
	char *copy = malloc(text.length + 1);

	if (copy) {
		memcpy(copy, text.bytes, text.length);
		copy[text.length] = '\0';
	}
	return copy;
}

static void free_copy(zval *copy)
{
	free(Z_PTR_P(copy));
}

void sonde_settings_register(int module_number)
{
	zend_register_ini_entries(ini_entries, module_number);
	zend_hash_init(&first_environment, 0, NULL, free_copy, true);
	for (char **entry = environ; entry && *entry; entry++) {
		bool ours = strncmp(*entry, "SONDE_", 6) == 0 || strncmp(*entry, "DD_", 3) == 0;
		const char *equals = ours ? strchr(*entry, '=') : NULL;
		if (equals) {
			zend_hash_str_update_ptr(&first_environment, *entry, equals - *entry, copy_of(sonde_text_of(equals + 1)));
		}
	}
}

void sonde_settings_unregister(int module_number)
{
	zend_unregister_ini_entries(module_number);
	zend_hash_destroy(&first_environment);
	for (size_t i = 0; i < SONDE_COUNT(chosen); i++) {
		free(chosen[i].text);
	}
	memset(chosen, 0, sizeof(chosen));
	memset(&sonde_settings, 0, sizeof(sonde_settings));
}

static const char *variable(const char *name)
{
	const char *value = getenv(name);
	return value ? value : zend_hash_str_find_ptr(&first_environment, name, strlen(name));
}

/* No shell has expanded a tilde in php.ini, and the program may change its directory later. */
static char *absolute_copy(const char *path)
{
	char directory[MAXPATHLEN], whole[2 * MAXPATHLEN];
	const char *home = getenv("HOME");

	if (sonde_text_is_off(path)) {
		path = "";
	} else if (home && *home == '/' && *path == '~' && (path[1] == '/' || !path[1])) {
		snprintf(whole, sizeof(whole), "%s%s", home, path + 1);
		path = whole;
	} else if (*path != '/' && getcwd(directory, sizeof(directory))) {
		snprintf(whole, sizeof(whole), "%s/%s", directory, path);
		path = whole;
	}
	return copy_of(sonde_text_of(path));
}

/* The length of the space at `text`, or 0. Text pasted from a web page has no-break spaces. */
static size_t space_at(const char *text)
{
	return strncmp(text, "\xc2\xa0", 2) == 0 ? 2 : *text && strchr(" \t\r\n", *text);
}

/* Without the spaces, line ends and quotes that environment files leave in. */
static char *tidy_copy(const char *text, bool is_path)
{
	size_t length = 0;

	while (space_at(text)) {
		text += space_at(text);
	}
	for (size_t at = 0; text[at]; at += SONDE_MAX(space_at(text + at), 1)) {
		length = space_at(text + at) ? length : at + 1;
	}
	if (length >= 2 && (*text == '"' || *text == '\'') && text[length - 1] == *text) {
		text++;
		length -= 2;
	}
	char *copy = copy_of((sonde_text){text, length});
	if (copy && is_path) {
		char *typed = copy;
		copy = absolute_copy(typed);
		free(typed);
	}
	return copy;
}

static bool try_value(size_t index, const char *text, const char *origin)
{
	const setting *entry = &settings[index];
	const char *name = strcmp(origin, "ini") == 0 ? entry->ini_name : origin;

	chosen[index].given |= strcmp(origin, "default") != 0;
	if (name != origin && strstr(text, " # ")) {
		sonde_log_note(SONDE_LOG_WARNING, name,
			"%s is ignored: it is \"%.80s\", and a comment starts with ; in php.ini", name, text);
		return false;
	}
	char *copy = tidy_copy(text, entry->type == &sonde_type_PATH);
	if (copy && entry->type->parse(copy, entry->least, entry->greatest, entry->value)) {
		free(chosen[index].text);
		chosen[index].text = copy;
		snprintf(chosen[index].origin, sizeof(chosen[index].origin), "%s", origin);
		return true;
	}
	char range[64] = "";
	if (entry->type == &sonde_type_NUMBER || entry->type == &sonde_type_RATE) {
		snprintf(range, sizeof(range), " from %" PRIu64 " to %" PRIu64, entry->least, entry->greatest);
	}
	sonde_log_note(SONDE_LOG_WARNING, entry->ini_name, "%s is ignored: it is \"%.80s\", and must be %s%s", name, text,
		entry->type->expected, range);
	free(copy);
	return false;
}

/* True if Sonde's own setting was given. */
static bool load(size_t index)
{
	const setting *entry = &settings[index];
	size_t length = strlen(entry->ini_name);
	char name[48];

	for (size_t i = 0; i <= length; i++) {
		char c = entry->ini_name[i];
		name[i] = (char) (c == '.' ? '_' : c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
	}
	/* An empty variable counts as unset, except that it can switch recording off. */
	const char *text = variable(name);
	if (text && (*text || entry->type == &sonde_type_PATH) && try_value(index, text, name)) {
		return true;
	}
	const zend_ini_entry *ini = zend_hash_str_find_ptr(EG(ini_directives), entry->ini_name, length);
	text = ini && ini->value ? ZSTR_VAL(ini->value) : entry->usual;
	if ((strcmp(text, entry->usual) != 0 || cfg_get_entry(entry->ini_name, length)) && try_value(index, text, "ini")) {
		return true;
	}
	text = entry->stand_in ? variable(entry->stand_in) : NULL;
	if ((!text || !*text || !try_value(index, text, entry->stand_in)) && !try_value(index, entry->usual, "default")) {
		entry->type->parse(entry->usual, entry->least, entry->greatest, entry->value);
	}
	return false;
}

static bool switched_off(const char *name)
{
	const char *text = variable(name);
	return text && *text && sonde_text_is_off(text);
}

static uint64_t probes_off_for_datadog(void)
{
	bool no_time =
		switched_off("DD_PROFILING_WALLTIME_ENABLED") && switched_off("DD_PROFILING_EXPERIMENTAL_CPU_TIME_ENABLED");

	return (switched_off("DD_PROFILING_ENABLED") ? UINT64_MAX : 0) | (no_time ? SONDE_PROBE_TIME : 0) |
		(switched_off("DD_PROFILING_ALLOCATION_ENABLED") ? SONDE_PROBE_ALLOC | SONDE_PROBE_HEAP : 0) |
		(switched_off("DD_PROFILING_EXPERIMENTAL_HEAP_LIVE_ENABLED") ? SONDE_PROBE_HEAP : 0) |
		(switched_off("DD_PROFILING_EXCEPTION_ENABLED") ? SONDE_PROBE_EXCEPTIONS : 0) |
		(switched_off("DD_PROFILING_TIMELINE_ENABLED") ? SONDE_PROBE_TIMELINE : 0);
}

static void note_unknown_names(void)
{
	zend_string *name;

	ZEND_HASH_FOREACH_STR_KEY(php_ini_get_configuration_hash(), name)
	{
		if (name && strncasecmp(ZSTR_VAL(name), "sonde.", 6) == 0 && !zend_hash_exists(EG(ini_directives), name)) {
			sonde_log_note(SONDE_LOG_WARNING, ZSTR_VAL(name),
				"%.80s is ignored: there is no such setting; php --ri sonde lists them", ZSTR_VAL(name));
		}
	}
	ZEND_HASH_FOREACH_END();
}

void sonde_settings_load(void)
{
	note_unknown_names();
	for (size_t i = 0; i < SONDE_COUNT(settings); i++) {
		uint64_t off;
		if (!load(i) && settings[i].type == &sonde_type_PROBES && (off = probes_off_for_datadog())) {
			char list[SONDE_STRING_MAX] = "";
			sonde_draft draft = {list, list + sizeof(list) - 1};
			for (int probe = 0; sonde_probe_names[probe]; probe++) {
				if (!(off >> probe & 1)) {
					sonde_draft_add(&draft, sonde_text_of(list[0] ? "," : ""));
					sonde_draft_add(&draft, sonde_text_of(sonde_probe_names[probe]));
				}
			}
			try_value(i, list[0] ? list : "none", "DD_PROFILING_*");
		}
	}
}

bool sonde_settings_is_given(const void *value)
{
	size_t i = 0;

	while (settings[i].value != value) {
		i++;
	}
	return chosen[i].given;
}

void sonde_settings_list(void (*visit)(const char *name, const char *value, const char *origin))
{
	for (size_t i = 0; i < SONDE_COUNT(settings); i++) {
		visit(settings[i].ini_name, chosen[i].text ? chosen[i].text : "", chosen[i].origin);
	}
}
