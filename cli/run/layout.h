/* The private directory through which `sonde run` and its loader talk. */
#ifndef SONDE_RUN_LAYOUT_H
#define SONDE_RUN_LAYOUT_H

#define RUN_DIRECTORY_PREFIX "sonde-run-"
#define RUN_INI_FILE "sonde-run.ini"
#define RUN_LOADER_FILE "loader.so"
#define RUN_SPOOL "spool"

/* Paths of sonde.so to try, each ended by a NUL. RUN_EXTENSION_DIR stands for the PHP's own extension_dir. */
#define RUN_CANDIDATES_FILE "candidates"
#define RUN_EXTENSION_DIR "*"

/* One line from each PHP that starts: RUN_NOTE_LOADED, or why it is not profiled. */
#define RUN_NOTES_FILE "notes"
#define RUN_NOTE_LOADED "+"

#endif
