/* The least that the usual techniques can cost, for comparison: a call hook that only passes calls on, and a heap hook
 * that only counts down. BASELINE=calls or BASELINE=heap in the environment chooses one. Not for ZTS. */
#include "php.h"

static zend_mm_heap *heap;
static size_t left;

static bool chosen(const char *technique)
{
	const char *choice = getenv("BASELINE");
	return choice && strcmp(choice, technique) == 0;
}

static void on_call(zend_execute_data *execute_data, zval *return_value)
{
	execute_internal(execute_data, return_value);
	if (*(volatile bool *) &EG(vm_interrupt)) {
		left = 0;
	}
}

/* The heap begins with its "custom" flag, which must be clear while the allocator runs. */
static void *allocate(size_t size)
{
	left = size > left ? 1 << 20 : left - size;
	*(int *) heap = 0;
	void *block = zend_mm_alloc(heap, size);
	*(int *) heap = 1;
	return block;
}

static void *resize(void *block, size_t size)
{
	left = size > left ? 1 << 20 : left - size;
	*(int *) heap = 0;
	block = zend_mm_realloc(heap, block, size);
	*(int *) heap = 1;
	return block;
}

static void release(void *block)
{
	zend_mm_free(heap, block);
}

static PHP_MINIT_FUNCTION(baseline)
{
	if (chosen("calls")) {
		zend_execute_internal = on_call;
	}
	return SUCCESS;
}

static PHP_RINIT_FUNCTION(baseline)
{
	if (chosen("heap")) {
		heap = zend_mm_get_heap();
		zend_mm_set_custom_handlers(heap, allocate, release, resize);
	}
	return SUCCESS;
}

static PHP_RSHUTDOWN_FUNCTION(baseline)
{
	if (heap) {
		zend_mm_set_custom_handlers(heap, NULL, NULL, NULL);
	}
	return SUCCESS;
}

static zend_module_entry baseline_module_entry = {STANDARD_MODULE_HEADER, "baseline", NULL, PHP_MINIT(baseline), NULL,
	PHP_RINIT(baseline), PHP_RSHUTDOWN(baseline), NULL, NULL, STANDARD_MODULE_PROPERTIES};

ZEND_GET_MODULE(baseline)
