/* What `sonde run` says at the end. */
#ifndef SONDE_RUN_SUMMARY_H
#define SONDE_RUN_SUMMARY_H

#include "read/catalog.h"

/* `path` is where the segments were saved. */
void summary_print(const catalog *recorded, const char *path);

#endif
