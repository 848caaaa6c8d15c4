/* Which of a spool's processes have answered `sonde heap`, and which still may. Only the spool tells who is alive: a
 * recorded pid may be of another namespace, and a process that was killed leaves no end record. */
#ifndef SONDE_ANALYSIS_ROLL_CALL_H
#define SONDE_ANALYSIS_ROLL_CALL_H

#include "read/catalog.h"

typedef enum {
	STANDING_ANSWERED, /* perhaps with a failure */
	STANDING_AWAITED,
	STANDING_IDLE, /* or killed */
	STANDING_EXITED, /* since the question */
	STANDING_UNABLE, /* it lacks the probe */
	STANDING_FOREIGN, /* it takes no question from this user */
	STANDING_WEB, /* it serves only web requests, and was not named */
	STANDING_OTHER, /* another was named */
	STANDING_ABSENT, /* it ended before the question, or began after it */
} standing;

typedef struct {
	uint64_t pid;
	char *host, *command; /* perhaps empty; NULL until it has been read */
	int64_t heaps; /* that it has shown */
	ARRAY(char *) failures;

	/* Private. */
	int64_t written; /* when it last wrote */
	bool new, gone, exited, has_probe, is_foreign, has_requests, is_worker;
	map threads; /* those at work or that have answered, to whether they owe an answer */
	size_t owing;
} respondent;

/* Set `spool` and `pid`, and zero the rest. */
typedef struct {
	char *spool;
	uint64_t pid; /* or 0 for every worker */
	catalog files;
	ARRAY(respondent) all;

	/* Private. */
	int64_t start, time; /* of the first look and of the last */
	intern_table processes, segments; /* ids, to places in `all` and `lengths` */
	ARRAY(uint64_t) lengths;
} roll_call;

/* Takes in what was written since the last call. Make the first call before asking: what it finds is no answer.
 * Returns false, having said why, if the spool cannot be read. */
bool roll_call_look(roll_call *call);
standing roll_call_standing(const roll_call *call, const respondent *of);
/* Whether waiting longer is unlikely to bring more. */
bool roll_call_is_over(const roll_call *call);
/* Gives all segments of the processes that have shown a heap. Returns false as roll_call_look does. */
bool roll_call_take_files(roll_call *call, catalog *files);
void roll_call_free(roll_call *call);

#endif
