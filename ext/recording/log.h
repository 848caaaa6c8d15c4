/* Problems, each told once a process. Any thread may note one; only a PHP thread, at a safe moment, writes it out. */
#ifndef SONDE_LOG_H
#define SONDE_LOG_H

#include "base.h"

#define SONDE_LOG_PREFIX "sonde: "

typedef enum {
	SONDE_LOG_OFF,
	SONDE_LOG_ERROR,
	SONDE_LOG_WARNING,
	SONDE_LOG_INFO,
} sonde_log_level;

/* Keeps the first message of each format; `subject` tells apart messages that share one. Not for signal handlers. */
void sonde_log_note(sonde_log_level level, const char *subject, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Passes on the messages up to `level` that have not been passed on before. */
void sonde_log_deliver(sonde_log_level level, void (*deliver)(const char *message));
/* Takes the next error or warning whose bit is not yet in `taken`, and sets it. NULL if there is none. Any thread. */
const char *sonde_log_next(uint32_t *taken);
/* The bits of errors, which tell of a moment, where a warning holds for good. */
uint32_t sonde_log_errors(void);
void sonde_log_reset(void);

#endif
