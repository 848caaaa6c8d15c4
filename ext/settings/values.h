/* Reads the values of settings as people type them. */
#ifndef SONDE_SETTING_VALUES_H
#define SONDE_SETTING_VALUES_H

#include "recording/base.h"

enum {
	SONDE_PROBE_TIME = 1,
	SONDE_PROBE_ALLOC = 2,
	SONDE_PROBE_HEAP = 4,
	SONDE_PROBE_EXCEPTIONS = 8,
	SONDE_PROBE_TIMELINE = 16,
	SONDE_PROBE_OPERATIONS = 32,
	SONDE_PROBE_RETAINED = 64,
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
typedef uint64_t sonde_setting_SIZE, sonde_setting_RATE; /* 0 for auto */
typedef uint64_t sonde_setting_DURATION; /* nanoseconds */
typedef double sonde_setting_SHARE; /* negative for auto */

typedef struct {
	/* Stores a sonde_setting_TYPE; false if the text is not one. The text outlives the value. */
	bool (*parse)(const char *text, uint64_t least, uint64_t greatest, void *value);
	const char *expected;
} sonde_setting_type;

extern const sonde_setting_type sonde_type_PATH, sonde_type_TEXT, sonde_type_LABELS, sonde_type_NUMBER, sonde_type_RATE,
	sonde_type_SIZE, sonde_type_DURATION, sonde_type_SHARE, sonde_type_PROBES, sonde_type_TRIGGER, sonde_type_LEVEL;

bool sonde_text_is_off(const char *text);

/* Takes the next item of a list that is separated by commas or spaces; false at the end. */
bool sonde_settings_next_item(const char **list, sonde_text *item);
/* Takes the next `key=value` or `key:value`. The key is empty for an item that is neither. */
bool sonde_settings_next_label(const char **list, sonde_text *key, sonde_text *value);

#endif
