#include "log.h"

#include <stdarg.h>
#include <stdio.h>

enum {
	UNWRITTEN,
	WRITTEN,
	DELIVERED,
};

static struct {
	_Atomic uint64_t topic; /* claims the entry */
	_Atomic int state; /* publishes the rest */
	sonde_log_level level;
	char message[400];
} entries[24];

void sonde_log_note(sonde_log_level level, const char *subject, const char *format, ...)
{
	uint64_t topic = sonde_hash((uintptr_t) format, sonde_text_of(subject)) | 1;

	for (size_t i = 0; i < SONDE_COUNT(entries); i++) {
		uint64_t found = 0;
		if (atomic_compare_exchange_strong(&entries[i].topic, &found, topic)) {
			char *message = entries[i].message;
			int prefix = snprintf(message, sizeof(entries[i].message), "sonde: ");
			va_list arguments;
			va_start(arguments, format);
			vsnprintf(message + prefix, sizeof(entries[i].message) - prefix, format, arguments);
			va_end(arguments);
			for (; *message; message++) {
				if ((unsigned char) *message < ' ' || *message == 0x7f) {
					*message = '?';
				}
			}
			entries[i].level = level;
			atomic_store(&entries[i].state, WRITTEN);
			return;
		}
		if (found == topic) {
			return;
		}
	}
}

void sonde_log_deliver(sonde_log_level level, void (*deliver)(const char *message))
{
	for (size_t i = 0; i < SONDE_COUNT(entries) && SONDE_LOAD(entries[i].topic); i++) {
		int state = WRITTEN;
		if (atomic_compare_exchange_strong(&entries[i].state, &state, DELIVERED) && entries[i].level <= level) {
			deliver(entries[i].message);
		}
	}
}

void sonde_log_list(void (*deliver)(const char *message))
{
	for (size_t i = 0; i < SONDE_COUNT(entries); i++) {
		if (atomic_load(&entries[i].state) != UNWRITTEN && entries[i].level <= SONDE_LOG_WARNING) {
			deliver(entries[i].message);
		}
	}
}

void sonde_log_reset(void)
{
	for (size_t i = 0; i < SONDE_COUNT(entries) && SONDE_LOAD(entries[i].topic); i++) {
		atomic_store(&entries[i].state, UNWRITTEN);
		atomic_store(&entries[i].topic, 0);
	}
}
