/* The engine's notifications, without their differences between versions. None of them runs per call. Each hook passes
 * on to the one that was there before. */
#ifndef SONDE_HOOKS_H
#define SONDE_HOOKS_H

#include "compat.h"

#include "zend_fibers.h"

/* All run on a PHP thread, and keep errno. A member may be NULL. */
typedef struct {
	/* Once for each `throw`, and each exception that the engine or a built-in raises. */
	void (*thrown)(zend_class_entry *class);
	/* Around a garbage collection. */
	void (*collecting)(void);
	void (*collected)(int64_t start, bool induced, int count);
	/* A real compilation: not an opcache hit. The path is NULL for eval. */
	void (*compiled)(int64_t start, const zend_string *path);
	void (*fatal_error)(int type, const zend_string *message);
	void (*opcache_restart)(const char *reason);
	/* Before the switch, and after the last one away from a fiber. Swoole's coroutines pass for fibers. */
	void (*fiber_switch)(zend_fiber_context *from, zend_fiber_context *to);
	void (*fiber_end)(zend_fiber_context *fiber);
	/* May be called at any time, by anyone, and for others' interrupts. */
	void (*interrupt)(void);
} sonde_hooks;

/* Before other PHP threads exist. A second call adds hooks, and takes none away. */
void sonde_hooks_install(const sonde_hooks *hooks);
void sonde_hooks_remove(void);

#endif
