/* The verdict on a deploy: `diff --each` for time and for operations, between the two releases. */
#ifndef SONDE_COMMANDS_DEPLOY_H
#define SONDE_COMMANDS_DEPLOY_H

#include "commands/served.h"

int deploy_answer(served_form form, int argc, char **argv);
/* A list of the verdicts "worse" on recent deploys: see serve/alarms.c. */
int deploy_alarms_answer(served_form form, int argc, char **argv);

#endif
