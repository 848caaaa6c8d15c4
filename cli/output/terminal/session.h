/* The whole terminal, for a live view. It is put back at exit, on a fatal signal, and while the command is suspended.
 */
#ifndef SONDE_TERMINAL_SESSION_H
#define SONDE_TERMINAL_SESSION_H

#include <stdint.h>

#include "output/terminal/screen.h"

enum {
	SESSION_TIMEOUT = -1,
	SESSION_REDRAW = -2, /* the terminal was resized, or the command resumed */
	SESSION_CLOSED = -3,
};

/* Returns false if standard input or output is no capable terminal. */
bool session_begin(void);
void session_end(void);

/* Replaces the picture by the screen's text, cut to its height, and frees that. */
void session_show(screen *picture);
/* A key, or one of the above. The deadline is on units_monotonic's clock. */
int session_wait(int64_t deadline);

#endif
