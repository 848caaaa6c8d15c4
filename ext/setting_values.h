/* Reads the values of settings as people type them. */
#ifndef SONDE_SETTING_VALUES_H
#define SONDE_SETTING_VALUES_H

#include "settings.h"

typedef struct {
	/* Stores a sonde_setting_TYPE; false if the text is not one. The text outlives the value. */
	bool (*parse)(const char *text, uint64_t least, uint64_t greatest, void *value);
	const char *expected;
} sonde_setting_type;

extern const sonde_setting_type sonde_type_PATH, sonde_type_TEXT, sonde_type_LABELS, sonde_type_NUMBER, sonde_type_SIZE,
	sonde_type_DURATION, sonde_type_SHARE, sonde_type_PROBES, sonde_type_TRIGGER, sonde_type_LEVEL;

bool sonde_text_is_off(const char *text);

#endif
