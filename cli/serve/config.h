/* What `sonde serve` was asked to do. It borrows its texts from the command line. */
#ifndef SONDE_SERVE_CONFIG_H
#define SONDE_SERVE_CONFIG_H

#include "output/page/source.h"

typedef struct {
	char *const *inputs;
	size_t input_count;
	const char *listen, *token_file;
	filter_list hosts; /* further names that requests may be addressed to */
	page_options page;
	bool archives;
} serve_config;

#endif
