/* An order to running processes: an empty file in the spool, whose size is a number and whose modification time is when
 * the order ends. These work in the current directory; `spool` is its name, for messages. */
#ifndef SONDE_COMMANDS_ORDER_H
#define SONDE_COMMANDS_ORDER_H

#include <stdbool.h>
#include <stdint.h>

/* Changes to the spool, or ends the command. Warns if it is plain that nothing has recorded there. */
void order_enter_spool(const char *spool);
/* Replaces any file of that name, or ends the command. */
void order_put(const char *spool, const char *name, int64_t number, int64_t end);
/* Ends the command with what to do about an errno from changing the file. */
_Noreturn void order_refuse(const char *spool, const char *name, int error);

#endif
