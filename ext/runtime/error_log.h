/* Where Sonde's few messages go: PHP's error log, or nowhere. PHP thread. */
#ifndef SONDE_ERROR_LOG_H
#define SONDE_ERROR_LOG_H

/* Inside one of PHP's requests. */
void sonde_error_log_write(const char *message);
/* At the end of PHP's request, where an older command line is about to close standard error. */
void sonde_error_log_prepare_late(void);
/* At shutdown, where a short script first learns that its spool cannot be written. */
void sonde_error_log_write_late(const char *message);

#endif
