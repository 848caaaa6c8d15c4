#include "fibers.h"
#include "labels.h"

/* Outside PHP's heap, like the labels and the requests. A forked child goes on with it. */
static SONDE_THREAD_LOCAL struct {
	const zend_fiber_context *running; /* NULL for the main one. The engine does not know of Swoole's. */
	const zend_fiber_context *host; /* the coroutine in which fibers run, which the engine takes for the main one */
	sonde_request *own;
	HashTable *suspended; /* by context. An entry is empty while its fiber runs. */
} fibers;

static void empty(sonde_suspended_fiber *entry)
{
	sonde_labels_release(entry->labels);
	sonde_request_release(entry->request);
	*entry = (sonde_suspended_fiber){0};
}

static void release_entry(zval *entry)
{
	empty(Z_PTR_P(entry));
	free(Z_PTR_P(entry));
}

static zend_ulong key_of(const zend_fiber_context *context)
{
	return sonde_mix(0, (uintptr_t) context);
}

sonde_suspended_fiber *sonde_fibers_find(const zend_fiber_context *fiber)
{
	return fibers.suspended ? zend_hash_index_find_ptr(fibers.suspended, key_of(fiber)) : NULL;
}

/* Not pemalloc(), which may be another allocator's than our free(). */
static sonde_suspended_fiber *add(const zend_fiber_context *context)
{
	if (!fibers.suspended && (fibers.suspended = malloc(sizeof(HashTable)))) {
		zend_hash_init(fibers.suspended, 0, NULL, release_entry, true);
	}
	sonde_suspended_fiber *entry = fibers.suspended ? calloc(1, sizeof(*entry)) : NULL;
	return entry ? zend_hash_index_add_new_ptr(fibers.suspended, key_of(context), entry) : NULL;
}

static void suspend(sonde_thread *thread, const zend_fiber_context *context, const zend_execute_data *top)
{
	uint64_t operation = SONDE_LOAD(thread->operation);
	sonde_suspended_fiber *entry = sonde_fibers_find(context);

	if (entry || ((SONDE_LOAD(thread->labels) || fibers.own || operation) && (entry = add(context)))) {
		empty(entry);
		*entry = (sonde_suspended_fiber){sonde_labels_save(thread), sonde_request_hold(fibers.own), operation, top};
	}
}

void sonde_fibers_switch(
	sonde_thread *thread, const zend_fiber_context *from, const zend_fiber_context *to, const zend_execute_data *top)
{
	const zend_fiber_context *main_fiber = EG(main_fiber_context);
	sonde_suspended_fiber next = {0}, *entry;

	if (from == main_fiber && to->kind == zend_ce_fiber) {
		fibers.host = fibers.running;
		from = fibers.host ? fibers.host : main_fiber;
	} else if (to == main_fiber && from->kind == zend_ce_fiber && fibers.host) {
		to = fibers.host;
	}
	/* Swoole does not announce the start of a coroutine that runs a built-in. So it has run as the one that started it.
	 */
	bool returns_unannounced = to == (fibers.running ? fibers.running : main_fiber);

	suspend(thread, from, top);
	fibers.running = to == main_fiber ? NULL : to;
	if ((entry = sonde_fibers_find(to))) {
		next = *entry;
		*entry = (sonde_suspended_fiber){0};
	}
	if (returns_unannounced || (!entry && to->status == ZEND_FIBER_STATUS_INIT)) {
		empty(&next);
		SONDE_STORE(thread->operation, 0);
		return;
	}
	sonde_request *request = sonde_request_is_open(next.request) ? next.request : sonde_request_shared(thread);
	bool changes = request != sonde_request_running(thread);

	if (changes) {
		sonde_request_leave(thread);
	}
	sonde_request_release(fibers.own);
	fibers.own = next.request;
	sonde_labels_restore(thread, next.labels);
	SONDE_STORE(thread->operation, next.operation);
	if (changes) {
		sonde_request_resume(thread, request, next.top);
	}
}

const void *sonde_fibers_running(void)
{
	return fibers.running;
}

void sonde_fibers_bind(sonde_request *request)
{
	sonde_request_release(fibers.own);
	fibers.own = sonde_request_hold(request);
}

void sonde_fibers_forget(const zend_fiber_context *fiber)
{
	if (fibers.suspended) {
		zend_hash_index_del(fibers.suspended, key_of(fiber));
	}
}

void sonde_fibers_clear(sonde_thread *thread)
{
	sonde_labels_restore(thread, NULL);
	SONDE_STORE(thread->operation, 0);
	sonde_fibers_bind(NULL);
	if (fibers.suspended) {
		zend_hash_destroy(fibers.suspended);
		free(fibers.suspended);
	}
	fibers.suspended = NULL;
	fibers.running = fibers.host = NULL;
}
