/* Exceptions by class and stack: every one while they are rare, and a weighted sample in a flood. PHP thread. */
#ifndef SONDE_EXCEPTIONS_H
#define SONDE_EXCEPTIONS_H

#include "thread.h"

extern const sonde_state_layout sonde_exceptions_layout;

void sonde_exceptions_thrown(zend_class_entry *class) __attribute__((nonnull));
/* Sends the throws since the last samples, so that totals are exact. */
void sonde_exceptions_settle(sonde_thread *thread);

#endif
