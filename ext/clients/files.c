/* Plain files, seen at their streams' operations, whatever built-in is at work. */
#include "directories.h"
#include "engine/file_hooks.h"
#include "lock.h"
#include "path.h"
#include "pipes.h"
#include "probes/io.h"
#include "streams.h"

#include <sys/file.h>

/* Calls on a path */

static inline bool is_counted(void)
{
	return sonde_operations_are_on() && !sonde_traffic_is_claimed();
}

/* Returns the directory's key. The original may have forked, or ended the recording. */
static zend_always_inline uint64_t count_on_path(sonde_file_verb verb, sonde_text path, int64_t start, bool has_failed)
{
	int64_t end = sonde_now();

	if (!is_counted()) {
		return 0;
	}
	/* What cannot be listed may be a file, whose name is not for a recording. */
	bool is_directory = verb == SONDE_FILE_OPENDIR && !has_failed;
	uint64_t directory = sonde_directory_key(is_directory ? path : sonde_path_directory(path));
	sonde_directory_count((sonde_file_call){verb, directory, path.bytes, is_directory, start, end, true, has_failed});
	return directory;
}

/* From PHP 8.5, nothing in a stream tells such a device as /dev/null from a file. */
static bool is_device(const char *path)
{
	return path && strncmp(path, "/dev/", strlen("/dev/")) == 0 && strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0;
}

/* Whether code is loaded from its file depends on opcache, and the timeline shows it already. */
static php_stream *on_open(php_stream_wrapper *wrapper, const char *path, const char *mode, int options,
	zend_string **opened_path, php_stream_context *context STREAMS_DC)
{
	bool is_code = options & STREAM_OPEN_FOR_INCLUDE;
	int64_t start = is_code ? 0 : sonde_now();
	php_stream *stream =
		sonde_next_path_ops.stream_opener(wrapper, path, mode, options, opened_path, context STREAMS_REL_CC);
	uint64_t directory = is_code ? 0 : count_on_path(SONDE_FILE_OPEN, sonde_text_of(path), start, !stream);

	if (stream && php_stream_is(stream, PHP_STREAM_IS_STDIO) && !(stream->flags & PHP_STREAM_FLAG_NO_SEEK) &&
		sonde_operations_are_on()) {
		sonde_open_stream *file = sonde_stream_remember(stream);
		if (file) {
			file->is_data = !is_code && !is_device(path);
			file->directory = directory;
		}
	}
	return stream;
}

static php_stream *on_opendir(php_stream_wrapper *wrapper, const char *path, const char *mode, int options,
	zend_string **opened_path, php_stream_context *context STREAMS_DC)
{
	int64_t start = sonde_now();
	php_stream *stream =
		sonde_next_path_ops.dir_opener(wrapper, path, mode, options, opened_path, context STREAMS_REL_CC);

	count_on_path(SONDE_FILE_OPENDIR, sonde_text_of(path), start, !stream);
	return stream;
}

/* That a file does not exist is an answer, not a failure. */
static int on_stat(
	php_stream_wrapper *wrapper, const char *path, int flags, php_stream_statbuf *status, php_stream_context *context)
{
	int64_t start = sonde_now();
	int result = sonde_next_path_ops.url_stat(wrapper, path, flags, status, context);

	count_on_path(SONDE_FILE_STAT, sonde_text_of(path), start, false);
	return result;
}

#define RETURN_CHANGE(verb, path, call) \
	int64_t start = sonde_now(); \
	int succeeded = sonde_next_path_ops.call; \
	count_on_path(verb, sonde_text_of(path), start, !succeeded); \
	return succeeded

static int on_unlink(php_stream_wrapper *wrapper, const char *path, int options, php_stream_context *context)
{
	RETURN_CHANGE(SONDE_FILE_UNLINK, path, unlink(wrapper, path, options, context));
}

static int on_rename(
	php_stream_wrapper *wrapper, const char *from, const char *to, int options, php_stream_context *context)
{
	RETURN_CHANGE(SONDE_FILE_RENAME, to, rename(wrapper, from, to, options, context));
}

static int on_mkdir(php_stream_wrapper *wrapper, const char *path, int mode, int options, php_stream_context *context)
{
	RETURN_CHANGE(SONDE_FILE_MKDIR, path, stream_mkdir(wrapper, path, mode, options, context));
}

static int on_rmdir(php_stream_wrapper *wrapper, const char *path, int options, php_stream_context *context)
{
	RETURN_CHANGE(SONDE_FILE_RMDIR, path, stream_rmdir(wrapper, path, options, context));
}

/* These go straight to access(), unless the application has a wrapper of its own for files. */
static SONDE_WRAPPER(around_access)
{
	int64_t start = sonde_now();

	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	const zend_string *path = sonde_string_argument(execute_data, 1);
	if (path && ZSTR_LEN(path) > 0 && sonde_files_are_plain()) {
		count_on_path(SONDE_FILE_STAT, sonde_text_from(path), start, false);
	}
}

/* Calls on an open file */

/* Temporary files are opened past the wrapper. */
static zend_never_inline sonde_open_stream *discover(const php_stream *stream)
{
	sonde_open_stream *file = sonde_stream_is_file(stream) ? sonde_stream_remember(stream) : NULL;

	if (file) {
		file->is_data = !is_device(stream->orig_path);
		file->directory = sonde_directory_key(sonde_path_directory(sonde_text_of(stream->orig_path)));
	}
	return file;
}

/* Whether it is a file whose traffic is counted. */
static zend_always_inline bool is_data(const php_stream *stream)
{
	if (!sonde_operations_are_on()) {
		return false;
	}
	const sonde_open_stream *file = sonde_stream_recall(stream);

	return (file || (file = discover(stream))) && file->is_data;
}

/* One run of reads is one call, and so is one write, however PHP cuts them up. The stream may be gone by now. */
static zend_always_inline void count_on_file(
	const php_stream *stream, sonde_file_verb verb, size_t size, ssize_t done, int64_t start)
{
	int64_t end = sonde_now();
	sonde_open_stream *file = sonde_operations_are_on() ? sonde_stream_recall(stream) : NULL;

	if (!file) {
		return;
	}
	bool is_new = verb == SONDE_FILE_READ ? !file->has_read : verb != SONDE_FILE_WRITE || !file->is_mid_write;
	file->has_read = verb == SONDE_FILE_READ;
	file->is_mid_write = verb == SONDE_FILE_WRITE && sonde_write_goes_on(size, done);
	if (verb != SONDE_FILE_FSYNC) {
		sonde_io_add(verb == SONDE_FILE_READ ? SONDE_SAMPLE_IO_READ : SONDE_SAMPLE_IO_WRITE, SONDE_IO_FILE,
			SONDE_MAX(done, 0), end - start);
	}
	/* Under php://filter, the stream's path is no longer the file's. */
	if (sonde_stream_is_file(stream) && !sonde_traffic_is_claimed()) {
		sonde_directory_count(
			(sonde_file_call){verb, file->directory, stream->orig_path, false, start, end, is_new, is_new && done < 0});
	}
}

/* To copy between two files, PHP asks each for its descriptor, leaves the work to the kernel, and moves both positions
 * on. That shows at the next operation on any file, or when stream_copy_to_stream() returns. A seek is not
 * such an operation, since the asking involves one. */
static SONDE_THREAD_LOCAL struct {
	php_stream *from, *to;
	zend_off_t from_position, to_position;
	int64_t start;
} copy;

static zend_never_inline void count_copy(void)
{
	php_stream *from = copy.from, *to = copy.to;
	zend_off_t bytes = to ? to->position - copy.to_position : 0;

	copy.from = copy.to = NULL;
	if (bytes > 0 && from->position - copy.from_position == bytes) {
		if (is_data(to)) {
			count_on_file(to, SONDE_FILE_WRITE, bytes, bytes, copy.start);
			copy.start = sonde_now();
		}
		if (is_data(from)) {
			count_on_file(from, SONDE_FILE_READ, bytes, bytes, copy.start);
		}
	}
}

static inline void settle_copy(void)
{
	if (UNEXPECTED(copy.from)) {
		count_copy();
	}
}

static int on_cast(php_stream *stream, int as, void **result)
{
	if (as == PHP_STREAM_AS_FD && result && sonde_operations_are_on()) {
		if (copy.to) {
			php_stream *last = copy.to;
			zend_off_t position = copy.to_position;
			count_copy();
			copy.from = last->position == position ? last : NULL;
			copy.from_position = position;
		}
		if (copy.from) {
			copy.to = stream;
			copy.to_position = stream->position;
			copy.start = sonde_now();
		} else {
			copy.from = stream;
			copy.from_position = stream->position;
		}
	}
	return sonde_next_file_ops.cast(stream, as, result);
}

static SONDE_WRAPPER(around_copy)
{
	wrapped->original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	settle_copy();
}

static ssize_t on_read(php_stream *stream, char *buffer, size_t size)
{
	settle_copy();
	if (!is_data(stream)) {
		return sonde_pipe_read(stream, buffer, size);
	}
	int64_t start = sonde_now();
	ssize_t done = sonde_next_file_ops.read(stream, buffer, size);
	count_on_file(stream, SONDE_FILE_READ, size, done, start);
	return done;
}

static ssize_t on_write(php_stream *stream, const char *buffer, size_t size)
{
	settle_copy();
	if (!is_data(stream)) {
		return sonde_pipe_write(stream, buffer, size);
	}
	int64_t start = sonde_now();
	ssize_t done = sonde_next_file_ops.write(stream, buffer, size);
	count_on_file(stream, SONDE_FILE_WRITE, size, done, start);
	return done;
}

static int on_seek(php_stream *stream, zend_off_t offset, int whence, zend_off_t *position)
{
	sonde_open_stream *file = sonde_stream_recall(stream);

	if (file) {
		file->has_read = file->is_mid_write = false;
	}
	return sonde_next_file_ops.seek(stream, offset, whence, position);
}

static int on_set_option(php_stream *stream, int option, int value, void *parameter)
{
	settle_copy();
	if (option == PHP_STREAM_OPTION_LOCKING && (uintptr_t) parameter != PHP_STREAM_LOCK_SUPPORTED &&
		!(value & LOCK_UN) && sonde_operations_are_on()) {
		return sonde_lock_take(stream, sonde_stream_is_file(stream) ? stream->orig_path : NULL, value, parameter);
	}
	bool maps = option == PHP_STREAM_OPTION_MMAP_API && value == PHP_STREAM_MMAP_MAP_RANGE;
	bool syncs = option == PHP_STREAM_OPTION_SYNC_API && value != PHP_STREAM_SYNC_SUPPORTED;
	if ((!maps && !syncs) || !is_data(stream)) {
		return sonde_next_file_ops.set_option(stream, option, value, parameter);
	}
	int64_t start = sonde_now();
	int result = sonde_next_file_ops.set_option(stream, option, value, parameter);
	if (syncs) {
		count_on_file(stream, SONDE_FILE_FSYNC, 0, result == PHP_STREAM_OPTION_RETURN_OK ? 0 : -1, start);
	} else if (result == PHP_STREAM_OPTION_RETURN_OK) {
		size_t size = ((const php_stream_mmap_range *) parameter)->length;
		count_on_file(stream, SONDE_FILE_READ, size, (ssize_t) size, start);
	}
	return result;
}

static int on_close(php_stream *stream, int close_handle)
{
	settle_copy();
	return sonde_pipe_close(stream, close_handle);
}

static void install(void)
{
	sonde_file_hooks_install(&(php_stream_ops){.read = on_read,
								 .write = on_write,
								 .close = on_close,
								 .seek = on_seek,
								 .cast = on_cast,
								 .set_option = on_set_option},
		&(php_stream_wrapper_ops){.stream_opener = on_open,
			.url_stat = on_stat,
			.dir_opener = on_opendir,
			.unlink = on_unlink,
			.rename = on_rename,
			.stream_mkdir = on_mkdir,
			.stream_rmdir = on_rmdir});
}

static void end_request(void)
{
	copy.from = copy.to = NULL;
	sonde_directories_end_request();
	sonde_streams_end_request();
}

static const sonde_builtin builtins[] = {
	{NULL, "file_exists", around_access},
	{NULL, "is_readable", around_access},
	{NULL, "is_writable", around_access},
	{NULL, "is_writeable", around_access},
	{NULL, "is_executable", around_access},
	{NULL, "stream_copy_to_stream", around_copy},
	{0},
};

const sonde_client sonde_client_files = {
	.builtins = builtins,
	.install = install,
	.remove = sonde_file_hooks_remove,
	.settle = sonde_directories_settle,
	.end_request = end_request,
};
