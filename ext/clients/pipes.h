/* The pipes to a program, where the application waits for it. PHP thread; errno is kept. */
#ifndef SONDE_PIPES_H
#define SONDE_PIPES_H

#include "probes/operations.h"

/* From now on, the time spent on this stream adds to the call, which is counted already. Other values are ignored. */
void sonde_pipe_assign(const zval *value, const sonde_call *call);

/* Each calls the next operation of plain files, for any stream that has those. */
ssize_t sonde_pipe_read(php_stream *stream, char *buffer, size_t size);
ssize_t sonde_pipe_write(php_stream *stream, const char *buffer, size_t size);
/* Also forgets the stream. Closing the pipe of popen() waits for the program's end. */
int sonde_pipe_close(php_stream *stream, int close_handle);

#endif
