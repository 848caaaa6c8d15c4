/* One picture of `sonde top`. */
#ifndef SONDE_TERMINAL_TOP_H
#define SONDE_TERMINAL_TOP_H

#include "output/terminal/screen.h"
#include "analysis/window.h"

typedef struct {
	bool by_total;
	bool stacks_only; /* the running requests get the whole screen */
	bool paused;
	bool interactive;
} frame_settings;

/* Aims at `height` lines; on a very low screen the caller must cut it. */
void frame_draw(screen *out, const window *w, const frame_settings *settings, size_t height);

#endif
