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
			int prefix = snprintf(message, sizeof(entries[i].message), SONDE_LOG_PREFIX);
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

static uint32_t bits_up_to(sonde_log_level level)
{
	uint32_t bits = 0;

	for (size_t i = 0; i < SONDE_COUNT(entries) && SONDE_LOAD(entries[i].topic); i++) {
		bits |= (uint32_t) (atomic_load(&entries[i].state) != UNWRITTEN && entries[i].level <= level) << i;
	}
	return bits;
}

const char *sonde_log_next(uint32_t *taken)
{
	uint32_t left = bits_up_to(SONDE_LOG_WARNING) & ~*taken;

	*taken |= left & -left;
	return left ? entries[__builtin_ctz(left)].message : NULL;
}

uint32_t sonde_log_errors(void)
{
	return bits_up_to(SONDE_LOG_ERROR);
}

void sonde_log_reset(void)
{
	for (size_t i = 0; i < SONDE_COUNT(entries) && SONDE_LOAD(entries[i].topic); i++) {
		atomic_store(&entries[i].state, UNWRITTEN);
		atomic_store(&entries[i].topic, 0);
	}
}
