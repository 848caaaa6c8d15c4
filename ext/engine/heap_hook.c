#include "heap_hook.h"
#include "small_blocks.h"

#include <errno.h>

#if SONDE_HAS_HEAP_GC_HANDLER
#define HANDLER_PARAMETERS ZEND_FILE_LINE_DC ZEND_FILE_LINE_ORIG_DC
#define HANDLER_ARGUMENTS ZEND_FILE_LINE_RELAY_CC ZEND_FILE_LINE_ORIG_RELAY_CC
#else
#define HANDLER_PARAMETERS
#define HANDLER_ARGUMENTS
#endif

typedef struct {
	void *(*allocate)(size_t size HANDLER_PARAMETERS);
	void (*release)(void *block HANDLER_PARAMETERS);
	void *(*resize)(void *block, size_t size HANDLER_PARAMETERS);
	size_t (*compact)(void);
	void (*shut_down)(bool full, bool silent);
} handlers;

static SONDE_THREAD_LOCAL struct {
	size_t left;
	sonde_heap_head *heap;
	const uint8_t *filter;
	const sonde_heap_watcher *watcher; /* NULL while the handlers only pass calls on */
	void (*before_next)(void);
	const handlers *installed;
	handlers previous;
#ifdef SONDE_DEBUG_STATS
	uint64_t allocations, bytes;
#endif
} hook;

static uint8_t empty_filter[SONDE_FILTER_SIZE];

static inline void count_exactly(size_t fresh)
{
#ifdef SONDE_DEBUG_STATS
	hook.allocations += fresh > 0;
	hook.bytes += fresh;
#endif
}

/* At the memory limit the allocator compacts the heap, which it refuses to do for a custom one. From 8.4 a handler can
 * do that; before, the flag is cleared around each call. If the allocator then jumps out with a fatal error, the flag
 * stays clear, which is simply an unhooked heap. */
static inline void set_flag_around_call(sonde_heap_head *heap, int value)
{
#if !SONDE_HAS_HEAP_GC_HANDLER
	heap->is_custom = value;
#endif
}

static zend_never_inline void *real_allocate(size_t size)
{
	sonde_heap_head *heap = hook.heap;
	set_flag_around_call(heap, ZEND_MM_CUSTOM_HEAP_NONE);
	void *block = zend_mm_alloc((zend_mm_heap *) heap, size);
	set_flag_around_call(heap, ZEND_MM_CUSTOM_HEAP_STD);
	return block;
}

static void *count_down(void *block, size_t size, size_t fresh)
{
	if (block && hook.watcher) {
		count_exactly(fresh);
		hook.left = size <= hook.left ? hook.left - size : hook.watcher->reached(block, size, fresh, hook.left);
	}
	return block;
}

static inline void call_if_asked(void)
{
	void (*call)(void) = hook.before_next;

	if (UNEXPECTED(call != NULL)) {
		hook.before_next = NULL;
		call();
	}
}

static zend_never_inline void *allocate_at_zero(size_t size)
{
	hook.left += size;
	call_if_asked();
	return count_down(real_allocate(size), size, size);
}

static void *allocate(size_t size HANDLER_PARAMETERS)
{
	/* One instruction and a branch. A size that overflows this fails in the allocator anyway. */
	if (UNEXPECTED((ssize_t) (hook.left -= size) < 0)) {
		return allocate_at_zero(size);
	}
	count_exactly(size);
#if SONDE_HAS_HEAP_GC_HANDLER
	return zend_mm_alloc((zend_mm_heap *) hook.heap, size);
#else
	void *block = sonde_small_blocks_take(hook.heap, size);
	return EXPECTED(block != NULL) ? block : real_allocate(size);
#endif
}

static inline void tell_watcher(void *block)
{
	if (hook.filter[sonde_filter_index(block)]) {
		hook.watcher->freeing(block);
	}
}

static zend_never_inline void release_watched(void *block)
{
	hook.watcher->freeing(block);
	zend_mm_free((zend_mm_heap *) hook.heap, block);
}

static void release(void *block HANDLER_PARAMETERS)
{
	if (UNEXPECTED(hook.filter[sonde_filter_index(block)])) {
		release_watched(block);
	} else {
		zend_mm_free((zend_mm_heap *) hook.heap, block);
	}
}

/* A failed resize leaves the old block as it was. */
static zend_never_inline void *resized(void *old, void *block, size_t size, size_t fresh)
{
	if (block) {
		tell_watcher(old);
	}
	return count_down(block, size, fresh);
}

static void *resize(void *old, size_t size HANDLER_PARAMETERS)
{
	call_if_asked();
	sonde_heap_head *heap = hook.heap;
	size_t before = heap->used;

	set_flag_around_call(heap, ZEND_MM_CUSTOM_HEAP_NONE);
	void *block = zend_mm_realloc((zend_mm_heap *) heap, old, size);
	set_flag_around_call(heap, ZEND_MM_CUSTOM_HEAP_STD);
	if (block == old) {
		/* Appending to a string mostly takes nothing new, and must not count as its whole length each time. */
		return heap->used == before ? block : resized(old, block, size, heap->used > before ? heap->used - before : 0);
	}
	if (UNEXPECTED(size > hook.left || hook.filter[sonde_filter_index(old)])) {
		return resized(old, block, size, size);
	}
	hook.left -= size;
	count_exactly(size);
	return block;
}

static size_t compact(void)
{
	hook.heap->is_custom = ZEND_MM_CUSTOM_HEAP_NONE;
	size_t freed = zend_mm_gc((zend_mm_heap *) hook.heap);
	hook.heap->is_custom = ZEND_MM_CUSTOM_HEAP_STD;
	return freed;
}

static void *allocate_chained(size_t size HANDLER_PARAMETERS)
{
	call_if_asked();
	return count_down(hook.previous.allocate(size HANDLER_ARGUMENTS), size, size);
}

static void release_chained(void *block HANDLER_PARAMETERS)
{
	tell_watcher(block);
	hook.previous.release(block HANDLER_ARGUMENTS);
}

static void *resize_chained(void *old, size_t size HANDLER_PARAMETERS)
{
	call_if_asked();
	return resized(old, hook.previous.resize(old, size HANDLER_ARGUMENTS), size, size);
}

static size_t compact_chained(void)
{
	return hook.previous.compact ? hook.previous.compact() : 0;
}

static void shut_down_chained(bool full, bool silent)
{
	if (hook.previous.shut_down) {
		hook.previous.shut_down(full, silent);
	}
}

static const handlers direct = {allocate, release, resize, compact, NULL};
static const handlers chained = {allocate_chained, release_chained, resize_chained, compact_chained, shut_down_chained};

static handlers get_handlers(sonde_heap_head *heap)
{
	handlers now = {0};
#if SONDE_HAS_HEAP_GC_HANDLER
	zend_mm_get_custom_handlers_ex(
		(zend_mm_heap *) heap, &now.allocate, &now.release, &now.resize, &now.compact, &now.shut_down);
#else
	zend_mm_get_custom_handlers((zend_mm_heap *) heap, &now.allocate, &now.release, &now.resize);
#endif
	return now;
}

static void set_handlers(sonde_heap_head *heap, const handlers *to)
{
#if SONDE_HAS_HEAP_GC_HANDLER
	zend_mm_set_custom_handlers_ex(
		(zend_mm_heap *) heap, to->allocate, to->release, to->resize, to->compact, to->shut_down);
#else
	zend_mm_set_custom_handlers((zend_mm_heap *) heap, to->allocate, to->release, to->resize);
#endif
}

static bool on_top(void)
{
	return hook.installed && get_handlers(hook.heap).allocate == hook.installed->allocate;
}

void sonde_heap_hook_install(const sonde_heap_watcher *watcher, const uint8_t *filter, size_t countdown)
{
	sonde_heap_hook_remove();
	hook.left = countdown;
	hook.filter = filter;
	hook.watcher = watcher;
	if (!hook.installed) {
		hook.heap = (sonde_heap_head *) zend_mm_get_heap();
		hook.previous = get_handlers(hook.heap);
		hook.installed = hook.previous.allocate ? &chained : &direct;
		set_handlers(hook.heap, hook.installed);
	}
}

void sonde_heap_hook_remove(void)
{
	hook.left = SSIZE_MAX;
	hook.filter = empty_filter;
	hook.watcher = NULL;
	hook.before_next = NULL;
	/* A fatal error can drop all handlers, after which the extension above us still puts ours back. */
	if (on_top() || (hook.heap == (void *) zend_mm_get_heap() && get_handlers(hook.heap).allocate == direct.allocate)) {
		set_handlers(hook.heap, &hook.previous);
		hook.installed = NULL;
	} else if (hook.installed && !hook.heap->is_custom) {
		hook.installed = NULL;
	}
}

void sonde_heap_hook_call_before_next(void (*call)(void))
{
	hook.before_next = call;
}

/* What the hook goes back to after its one notice. */
static SONDE_THREAD_LOCAL struct {
	void (*notice)(void);
	const sonde_heap_watcher *watcher;
	size_t left;
} interrupted;

static size_t give_notice(void *block, size_t size, size_t fresh, size_t left)
{
	int saved = errno;

	hook.left = interrupted.left;
	if ((hook.watcher = interrupted.watcher)) {
		count_down(block, size, fresh);
	} else {
		sonde_heap_hook_remove();
	}
	interrupted.notice();
	errno = saved;
	return hook.left;
}

static void pass_on_freeing(void *block)
{
	interrupted.watcher->freeing(block);
}

void sonde_heap_hook_notice_next(void (*notice)(void))
{
	static const sonde_heap_watcher waiting = {give_notice, pass_on_freeing};

	interrupted.notice = notice;
	interrupted.watcher = hook.watcher;
	interrupted.left = hook.left;
	sonde_heap_hook_install(&waiting, hook.watcher ? hook.filter : empty_filter, 0);
}

void sonde_heap_hook_call_unhooked(zif_handler builtin, INTERNAL_FUNCTION_PARAMETERS)
{
	bool hooked = on_top();

	if (hooked) {
		set_handlers(hook.heap, &hook.previous);
	}
	builtin(INTERNAL_FUNCTION_PARAM_PASSTHRU);
	if (hooked) {
		set_handlers(hook.heap, hook.installed);
	}
}

void sonde_heap_hook_call_ffi_free(zif_handler builtin, INTERNAL_FUNCTION_PARAMETERS)
{
	/* How FFI's private CData object begins. */
	typedef struct {
		zend_object object;
		void *type;
		void *pointer;
		void *held_pointer;
	} cdata;
	zval *argument = ZEND_NUM_ARGS() == 1 ? ZEND_CALL_ARG(execute_data, 1) : NULL;

	if (argument && hook.watcher) {
		ZVAL_DEREF(argument);
		if (Z_TYPE_P(argument) == IS_OBJECT && zend_string_equals_literal(Z_OBJCE_P(argument)->name, "FFI\\CData")) {
			cdata *data = (cdata *) Z_OBJ_P(argument);
			tell_watcher(data->pointer == &data->held_pointer ? data->held_pointer : data->pointer);
		}
	}
	sonde_heap_hook_call_unhooked(builtin, INTERNAL_FUNCTION_PARAM_PASSTHRU);
}

#ifdef SONDE_DEBUG_STATS
void sonde_heap_hook_take_totals(uint64_t *allocations, uint64_t *bytes)
{
	*allocations = hook.allocations;
	*bytes = hook.bytes;
	hook.allocations = hook.bytes = 0;
}
#endif
