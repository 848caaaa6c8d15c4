/* The settings in force. They are copies in Sonde's own memory, and do not change once recording has begun. */
#ifndef SONDE_SETTINGS_H
#define SONDE_SETTINGS_H

#include "values.h"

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

#endif
