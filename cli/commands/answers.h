/* The children of `sonde serve`. Each prints the answer to one request: see serve/routes.c. */
#ifndef SONDE_COMMANDS_ANSWERS_H
#define SONDE_COMMANDS_ANSWERS_H

/* The options follow argv[0], and the inputs follow "--". Returns the exit status. */
int answers_run(const char *name, int argc, char **argv);

#endif
