/* Messages on standard error. Each is one line, made safe for a terminal, so it may quote users' text. */
#ifndef SONDE_UTIL_MESSAGE_H
#define SONDE_UTIL_MESSAGE_H

enum {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_GATE = 3,
};

/* "sonde: TEXT" */
void message_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
void message_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* "sonde: warning: TEXT" */
void message_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Exits with STATUS_FAILURE. */
_Noreturn void message_die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Points to the verb's help, and exits with STATUS_USAGE. */
_Noreturn void message_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));
void message_set_verb(const char *verb);

/* Shows how far a job is (0 to 1), on a terminal only and once the job has proved to be long. Any thread. */
void message_progress(const char *what, double share);
void message_progress_end(void);

#endif
