/* The Zend heap's custom handlers: a countdown on allocation, a filter on free, and nothing else. PHP thread only. */
#ifndef SONDE_HEAP_HOOK_H
#define SONDE_HEAP_HOOK_H

#include "compat.h"

#define SONDE_FILTER_SIZE (1 << 16)

/* These run in the middle of arbitrary engine code: they may not allocate from PHP's heap, or change errno. */
typedef struct {
	/* A block of `size` bytes did not fit into the `left` of the countdown. `fresh` of them are newly taken from the
	 * heap: all, unless it was resized in place. Returns the next countdown. */
	size_t (*reached)(void *block, size_t size, size_t fresh, size_t left);
	/* A block whose byte in the filter is not zero is about to go. */
	void (*freeing)(void *block);
} sonde_heap_watcher;

static inline size_t sonde_filter_index(const void *block)
{
	return (uint16_t) ((uintptr_t) block >> ZEND_MM_ALIGNMENT_LOG2);
}

/* `filter` has SONDE_FILTER_SIZE bytes. Handlers that were there before are chained. */
void sonde_heap_hook_install(const sonde_heap_watcher *watcher, const uint8_t *filter, size_t countdown);
/* Must come before the executor's shutdown, which does not reset a hooked heap. If another extension has hooked the
 * heap since, the handlers stay and only pass calls on; calling again later tries again. */
void sonde_heap_hook_remove(void);

/* For a watcher. Calls `call` once, just before the next resize or the next allocation that ends the countdown. */
void sonde_heap_hook_call_before_next(void (*call)(void));
/* Calls `notice` once, at the next allocation, whether a watcher is installed or not. */
void sonde_heap_hook_notice_next(void (*notice)(void));

/* Calls a built-in that must see the heap as it is without Sonde. */
void sonde_heap_hook_call_unhooked(zif_handler builtin, INTERNAL_FUNCTION_PARAMETERS);
/* The same for FFI::free(), whose block the watcher is told about. */
void sonde_heap_hook_call_ffi_free(zif_handler builtin, INTERNAL_FUNCTION_PARAMETERS);

#ifdef SONDE_DEBUG_STATS
/* The true totals since the last call. */
void sonde_heap_hook_take_totals(uint64_t *allocations, uint64_t *bytes);
#endif

#endif
