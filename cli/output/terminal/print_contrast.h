/* Why requests were slow, in a terminal. */
#ifndef SONDE_TERMINAL_PRINT_CONTRAST_H
#define SONDE_TERMINAL_PRINT_CONTRAST_H

#include "analysis/explanation.h"
#include "output/terminal/screen.h"

void print_tails(screen *out, const analysis *a, const explanation *of);
/* `matches` is how many requests the id named, of which this is the slowest. */
void print_story(screen *out, const story *of, int64_t matches);

#endif
