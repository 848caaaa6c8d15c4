/* The rules for findings, a file for each subject. docs/findings.md has their thresholds. */
#ifndef SONDE_FINDERS_FINDERS_H
#define SONDE_FINDERS_FINDERS_H

#include "analysis/finders/search.h"

void find_in_operations(search *s);
void find_in_tails(search *s);
void find_in_memory(search *s);
void find_in_engine(search *s);

#endif
