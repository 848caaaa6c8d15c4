/* What `sonde report` writes, for the verbs that give the same. */
#ifndef SONDE_COMMANDS_REPORT_H
#define SONDE_COMMANDS_REPORT_H

#include "analysis/view.h"
#include "commands/served.h"

/* `a` is of the query's files. It may be made anew. */
void report_write_json(analysis *a, const query *what, const view *how);
int report_answer(served_form form, int argc, char **argv);

#endif
