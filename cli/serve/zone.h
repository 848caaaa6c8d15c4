/* The reader's time zone, in which a child writes and reads times. */
#ifndef SONDE_SERVE_ZONE_H
#define SONDE_SERVE_ZONE_H

/* Takes each --zone=ZONE out of the options, adopts the first that this machine knows, and returns the new count. A
 * zone is a name such as Europe/Berlin, or an offset such as +05:30. Ends with a usage message if it knows none. */
int zone_take_options(int argc, char **argv);

#endif
