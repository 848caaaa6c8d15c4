/* The files at the top of the spool that say something by their size and time. They touch the disk, so these are not
 * for a PHP thread. */
#ifndef SONDE_SIGNS_H
#define SONDE_SIGNS_H

#include "spool.h"

#define SONDE_ASKED_BY_PID 1LL

/* The rate that `sonde boost` asks for now, or 0. */
uint32_t sonde_signs_boost(const char *directory);
/* 0 unless `sonde heap` is asking this process. A question is the Unix time in nanoseconds at which it lapses, perhaps
 * with SONDE_ASKED_BY_PID. */
int64_t sonde_signs_question(const char *directory);
/* True for one caller in each `gap`, of all that record there. */
bool sonde_signs_take_turn(const char *directory, int64_t gap);

#endif
