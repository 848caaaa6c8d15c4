/* Problems, each told once a process. Any thread may note one; only a PHP thread, at a safe moment, writes it out. */
#ifndef SONDE_LOG_H
#define SONDE_LOG_H

#include "base.h"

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
/* Passes on every error and warning so far. */
void sonde_log_list(void (*deliver)(const char *message));
void sonde_log_reset(void);

#endif
