/* All clients at once. client.h says when each of these is called. */
#ifndef SONDE_CLIENTS_H
#define SONDE_CLIENTS_H

#include "engine/compat.h"

/* The built-ins of one extension, or with NULL of all. */
void sonde_clients_wrap(const zend_module_entry *only);
/* A second call does nothing. */
void sonde_clients_install(void);
/* Goes back on top of what Swoole has replaced since, if anything. Only where PHP has one thread. */
void sonde_clients_renew(const zend_module_entry *swoole);
void sonde_clients_remove(void);
void sonde_clients_settle(void);
void sonde_clients_end_request(void);

#endif
