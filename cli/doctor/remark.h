/* What `sonde doctor` prints. All text is made safe for a terminal. */
#ifndef SONDE_DOCTOR_REMARK_H
#define SONDE_DOCTOR_REMARK_H

#include <stddef.h>

typedef enum {
	REMARK_OK,
	REMARK_NOTE, /* a limit, or something that may well be meant */
	REMARK_PROBLEM, /* data is lost, or PHP is disturbed */
} remark_kind;

void remark_heading(const char *format, ...) __attribute__((format(printf, 1, 2)));
void remark(remark_kind kind, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Follows each note and problem. */
void remark_remedy(const char *format, ...) __attribute__((format(printf, 1, 2)));
size_t remark_problems(void);

/* `text` as one shell word, for a command in a remedy. It holds until the next call. */
const char *remark_quote(const char *text);

#endif
