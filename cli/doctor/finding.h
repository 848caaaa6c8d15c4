/* What `sonde doctor` prints. All text is made safe for a terminal. */
#ifndef SONDE_DOCTOR_FINDING_H
#define SONDE_DOCTOR_FINDING_H

#include <stddef.h>

typedef enum {
	FINDING_OK,
	FINDING_NOTE, /* a limit, or something that may well be meant */
	FINDING_PROBLEM, /* data is lost, or PHP is disturbed */
} finding_kind;

void finding_heading(const char *format, ...) __attribute__((format(printf, 1, 2)));
void finding(finding_kind kind, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Follows each note and problem. */
void finding_remedy(const char *format, ...) __attribute__((format(printf, 1, 2)));
size_t finding_problems(void);

/* `text` as one shell word, for a command in a remedy. It holds until the next call. */
const char *finding_quote(const char *text);

#endif
