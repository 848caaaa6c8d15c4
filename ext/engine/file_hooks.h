/* Replaces operations of plain files, in the two tables that PHP leaves writable for this. */
#ifndef SONDE_FILE_HOOKS_H
#define SONDE_FILE_HOOKS_H

#include "compat.h"

#include "ext/standard/file.h"

/* What each hook must call. It may run PHP code, such as an error handler, which may close the stream. */
extern php_stream_ops sonde_next_file_ops;
extern php_stream_wrapper_ops sonde_next_path_ops;

/* Each member that file_hooks.c lists must be given. Before other PHP threads exist, and after they have ended. */
void sonde_file_hooks_install(const php_stream_ops *file_ops, const php_stream_wrapper_ops *path_ops);
void sonde_file_hooks_remove(void);

/* Pipes and terminals have the same operations, and so have the standard streams, which PHP opens by another wrapper.
 */
static inline bool sonde_stream_is_file(const php_stream *stream)
{
	return stream->wrapper == &php_plain_files_wrapper && !(stream->flags & PHP_STREAM_FLAG_NO_SEEK);
}

/* PHP thread. False while the application has replaced the wrapper for files. */
static inline bool sonde_files_are_plain(void)
{
	return !FG(stream_wrappers) ||
		zend_hash_str_find_ptr(FG(stream_wrappers), ZEND_STRL("file")) == &php_plain_files_wrapper;
}

#endif
