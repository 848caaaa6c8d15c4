/* What a PHP binary says about itself. It is asked with -i, the one way that FPM has too. */
#ifndef SONDE_DOCTOR_PHP_INFO_H
#define SONDE_DOCTOR_PHP_INFO_H

#include "doctor/capture.h"

typedef struct {
	const char *binary;
	bool through_run;
	capture output;
	size_t first, end; /* the lines of Sonde's section; equal if the extension is not loaded */
	char *dir; /* where it would record, or "" */
} php_info;

/* The PHP records into a temporary directory, so that it shows its probes and leaves the real spool alone.
 * `through_run` starts it as `sonde run` would. */
php_info php_info_read(const char *binary, bool through_run);
void php_info_free(php_info *info);

bool php_info_has_sonde(const php_info *info);
bool php_info_has_module(const php_info *info, const char *name);
/* What follows "NAME => " on this line, or NULL. */
const char *php_info_match(const char *line, const char *name);
/* The same for the first such line of all, or of Sonde's section; "" if there is none. */
const char *php_info_value(const php_info *info, const char *name);
const char *php_info_sonde_value(const php_info *info, const char *name);

#endif
