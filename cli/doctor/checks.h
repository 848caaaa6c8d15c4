/* The parts of `sonde doctor`. Each prints its findings. */
#ifndef SONDE_DOCTOR_CHECKS_H
#define SONDE_DOCTOR_CHECKS_H

#include <sys/types.h>

#include "ship/backends/settings.h"
#include "doctor/remark.h"
#include "doctor/php_info.h"

/* The spools that the checks come across, each once. */
typedef ARRAY(char *) spool_list;

/* php.c. check_php starts the section, and is false if the binary is no PHP that Sonde supports. */
bool check_php(const php_info *info, const char *title);
/* Says why the extension is not loaded, with a `kind` that depends on whether it was meant to be. */
void check_missing_extension(const php_info *info, const char *sapi, remark_kind kind);
/* True if PHP tried to load the extension, and failed. */
bool check_load_failure(const php_info *info);
/* Settings, trigger, probes and neighbours. */
void check_loaded_extension(const php_info *info);

/* command_line.c */
void check_command_line(const char *binary, spool_list *spools);

/* fpm.c. `config` may be NULL. `expected` tells that the user wants this FPM to record. */
void check_fpm(const char *binary, const char *config, bool expected, spool_list *spools);

/* limits.c. Those of one process, and of the workers that it may start. The counts are 0 if unknown. */
void check_limits(pid_t pid, long long workers, long long workers_of_one_user);

/* spool.c. `user` and `group` are names or numbers; a NULL user is the one who runs the command. */
void check_spool_access(const char *who, const char *spool, const char *user, const char *group);
void check_spool(const char *spool, bool expected);
void spool_list_add(spool_list *spools, const char *spool);

/* history.c. `owner` is the spool's. */
void check_history(const char *spool, uid_t owner);

/* backend.c */
void check_backend(const settings *given);

#endif
