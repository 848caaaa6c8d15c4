#include "file_hooks.h"

php_stream_ops sonde_next_file_ops;
php_stream_wrapper_ops sonde_next_path_ops;

static php_stream_ops own_file_ops;
static php_stream_wrapper_ops own_path_ops;
static const php_stream_wrapper_ops *original_path_ops;

#define EACH_FILE_OP(DO) DO(read) DO(write) DO(close) DO(seek) DO(cast) DO(set_option)
#define EACH_PATH_OP(DO) \
	DO(stream_opener) DO(url_stat) DO(dir_opener) DO(unlink) DO(rename) DO(stream_mkdir) DO(stream_rmdir)

#define INSTALL_FILE_OP(member) php_stream_stdio_ops.member = file_ops->member;
#define INSTALL_PATH_OP(member) own_path_ops.member = own_path_ops.member ? path_ops->member : NULL;

void sonde_file_hooks_install(const php_stream_ops *file_ops, const php_stream_wrapper_ops *path_ops)
{
	own_file_ops = *file_ops;
	sonde_next_file_ops = php_stream_stdio_ops;
	EACH_FILE_OP(INSTALL_FILE_OP)

	original_path_ops = php_plain_files_wrapper.wops;
	own_path_ops = sonde_next_path_ops = *original_path_ops;
	EACH_PATH_OP(INSTALL_PATH_OP)
	php_plain_files_wrapper.wops = &own_path_ops;
}

/* If someone has hooked after us and is still there, taking ours out would take theirs too. */
#define REMOVE_FILE_OP(member) \
	if (php_stream_stdio_ops.member == own_file_ops.member) { \
		php_stream_stdio_ops.member = sonde_next_file_ops.member; \
	}

void sonde_file_hooks_remove(void)
{
	EACH_FILE_OP(REMOVE_FILE_OP)
	if (php_plain_files_wrapper.wops == &own_path_ops) {
		php_plain_files_wrapper.wops = original_path_ops;
	}
}
