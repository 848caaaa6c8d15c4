/* The settings in force. They are copies in Sonde's own memory, and do not change once recording has begun. */
#ifndef SONDE_SETTINGS_H
#define SONDE_SETTINGS_H

#include "recording/base.h"

enum {
	SONDE_PROBE_TIME = 1,
	SONDE_PROBE_ALLOC = 2,
	SONDE_PROBE_HEAP = 4,
	SONDE_PROBE_EXCEPTIONS = 8,
	SONDE_PROBE_TIMELINE = 16,
};

enum {
	SONDE_TRIGGER_AUTO,
	SONDE_TRIGGER_SIGNAL,
	SONDE_TRIGGER_INTERRUPT,
};

/* In the order of their bits, then NULL. */
extern const char *const sonde_probe_names[];

typedef const char *sonde_setting_PATH, *sonde_setting_TEXT, *sonde_setting_LABELS;
typedef uint64_t sonde_setting_NUMBER, sonde_setting_PROBES, sonde_setting_TRIGGER, sonde_setting_LEVEL;
typedef uint64_t sonde_setting_SIZE; /* 0 for auto */
typedef uint64_t sonde_setting_DURATION; /* nanoseconds */
typedef double sonde_setting_SHARE; /* negative for auto */

extern struct sonde_settings {
#define SETTING(name, type, ...) sonde_setting_##type name;
#include "settings.def"
#undef SETTING
} sonde_settings;

/* At module start-up. */
void sonde_settings_register(int module_number);
/* May be repeated until recording begins, since a pool's own values arrive after start-up. Notes bad values in the log.
 */
void sonde_settings_load(void);
void sonde_settings_unregister(int module_number);

/* Whether a member of sonde_settings was set by the user, even to its default or to a bad value. */
bool sonde_settings_is_given(const void *value);
/* `origin` is "default", "ini" or a variable's name. */
void sonde_settings_list(void (*visit)(const char *name, const char *value, const char *origin));

/* Takes the next item of a list that is separated by commas or spaces; false at the end. */
bool sonde_settings_next_item(const char **list, sonde_text *item);
/* Takes the next `key=value` or `key:value`. The key is empty for an item that is neither. */
bool sonde_settings_next_label(const char **list, sonde_text *key, sonde_text *value);

#endif
