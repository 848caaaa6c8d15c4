/* Names for what differs between PHP versions. No other file tests a version. */
#ifndef SONDE_COMPAT_H
#define SONDE_COMPAT_H

#include "php.h"
#include "recording/base.h"

#if PHP_VERSION_ID < 80100 || PHP_VERSION_ID >= 80600
#error "Sonde supports PHP 8.1 to 8.5"
#endif
#if !defined(__linux__) || UINTPTR_MAX != UINT64_MAX
#error "Sonde needs 64-bit Linux"
#endif

#define SONDE_HAS_FRAMELESS_CALLS (PHP_VERSION_ID >= 80400)
#define SONDE_HAS_HEAP_GC_HANDLER (PHP_VERSION_ID >= 80400)
#define SONDE_HAS_PLAIN_FREE_LISTS (PHP_VERSION_ID < 80400 && !ZEND_DEBUG)
#define SONDE_HAS_RESTART_HOOK (PHP_VERSION_ID >= 80400)
#define SONDE_CLI_CLOSES_STDERR (PHP_VERSION_ID < 80200)
/* An ending thread unmaps its heap before any extension hears of it. */
#define SONDE_FREES_HEAP_UNANNOUNCED (USING_ZTS && PHP_VERSION_ID < 80206)
#define SONDE_HAS_COMPILE_POSITION (PHP_VERSION_ID >= 80200)
#define SONDE_HAS_TAILCALL_VM (PHP_VERSION_ID >= 80500)
#define SONDE_SHUTDOWN_FUNCTION_HAS_CALL_INFO (PHP_VERSION_ID < 80500)
#if PHP_VERSION_ID >= 80200
#define SONDE_CALLABLE_QUIETLY IS_CALLABLE_SUPPRESS_DEPRECATIONS
#else
#define SONDE_CALLABLE_QUIETLY IS_CALLABLE_CHECK_SILENT
#endif
#if PHP_VERSION_ID >= 80400
#define SONDE_OBJECT_IS_LAZY(object) zend_object_is_lazy(object)
#else
#define SONDE_OBJECT_IS_LAZY(object) false
#endif

/* State of one PHP thread. Without ZTS it is a plain global, since other extensions' threads allocate there too. */
#ifndef ZTS
#define SONDE_THREAD_LOCAL
#elif defined(__GLIBC__)
#define SONDE_THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#else
#define SONDE_THREAD_LOCAL __thread
#endif

/* Reads a word that the PHP thread may be writing, from a signal handler or another thread. */
#define SONDE_RACY(lvalue) __atomic_load_n(&(lvalue), __ATOMIC_RELAXED)

/* NULL until the function has used them. */
static inline HashTable *sonde_static_variables(zend_op_array *code)
{
	return ZEND_MAP_PTR(code->static_variables_ptr) ? ZEND_MAP_PTR_GET(code->static_variables_ptr) : NULL;
}

static inline sonde_text sonde_text_from(const zend_string *string)
{
	return (sonde_text){string ? ZSTR_VAL(string) : "", string ? ZSTR_LEN(string) : 0};
}

#endif
