/* A test extension that does what other extensions have done to profilers. With HOSTILE=observe it watches every call,
 * with HOSTILE=heap it hooks the heap when a request starts, and with HOSTILE=wrap-early or wrap-late it wraps clients'
 * built-ins before Sonde or after. With HOSTILE=coroutines, fibers switch as if nobody were told. */
#include "php.h"

#include "SAPI.h"
#include "php_main.h"
#include "zend_exceptions.h"
#include "zend_observer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static bool is_asked_to(const char *mode)
{
	const char *modes = getenv("HOSTILE");
	return modes && strstr(modes, mode);
}

/* Interrupts */

static void (*next_interrupt)(zend_execute_data *execute_data);
ZEND_TLS bool interrupt_wanted;

static void on_interrupt(zend_execute_data *execute_data)
{
	interrupt_wanted = false;
	if (next_interrupt) {
		next_interrupt(execute_data);
	}
}

static ZEND_FUNCTION(hostile_raise_interrupt)
{
	interrupt_wanted = true;
	__atomic_store_n((bool *) &EG(vm_interrupt), true, __ATOMIC_SEQ_CST);
}

static ZEND_FUNCTION(hostile_awaits_interrupt)
{
	RETURN_BOOL(interrupt_wanted);
}

static ZEND_FUNCTION(hostile_interrupt_out_of_turn)
{
	zend_interrupt_function(execute_data);
	zend_interrupt_function(NULL);
}

/* The observer */

ZEND_TLS zval after_calls;
ZEND_TLS bool in_observer;

static void end_call(zend_execute_data *execute_data, zval *returned)
{
	zend_interrupt_function(execute_data);
	if (Z_TYPE(after_calls) != IS_UNDEF && !in_observer && !EG(exception)) {
		zval result;
		in_observer = true;
		call_user_function(NULL, NULL, &after_calls, &result, 0, NULL);
		zval_ptr_dtor(&result);
		in_observer = false;
		zend_interrupt_function(execute_data);
	}
}

static zend_observer_fcall_handlers observe(zend_execute_data *execute_data)
{
	return (zend_observer_fcall_handlers){NULL, end_call};
}

static ZEND_FUNCTION(hostile_after_calls)
{
	zval *closure;
	if (zend_parse_parameters(ZEND_NUM_ARGS(), "o", &closure) == SUCCESS) {
		ZVAL_COPY(&after_calls, closure);
	}
}

/* Coroutines */

/* Announcing the way back as well leaves an observer where it was. */
static void undo_switch(zend_fiber_context *from, zend_fiber_context *to)
{
	static bool undoing;

	if (!undoing) {
		undoing = true;
		zend_observer_fiber_switch_notify(to, from);
		undoing = false;
	}
}

/* The heap */

ZEND_TLS struct {
	zend_mm_heap *heap; /* NULL unless hooked */
	void *(*allocate)(size_t size);
	void (*release)(void *block);
	void *(*resize)(void *block, size_t size);
	zend_long calls;
} below;

static void *allocate(size_t size)
{
	below.calls++;
	return below.allocate ? below.allocate(size) : zend_mm_alloc(below.heap, size);
}

static void release(void *block)
{
	below.release ? below.release(block) : zend_mm_free(below.heap, block);
}

static void *resize(void *block, size_t size)
{
	return below.resize ? below.resize(block, size) : zend_mm_realloc(below.heap, block, size);
}

static void hook_heap(void)
{
	below.heap = zend_mm_get_heap();
	zend_mm_get_custom_handlers(below.heap, &below.allocate, &below.release, &below.resize);
	zend_mm_set_custom_handlers(below.heap, allocate, release, resize);
}

static ZEND_FUNCTION(hostile_hook_heap)
{
	hook_heap();
}

static ZEND_FUNCTION(hostile_heap_calls)
{
	RETURN_LONG(below.calls);
}

static void *allocate_much(void *argument)
{
	for (int i = 0; i < 20000; i++) {
		efree(erealloc(emalloc(100), 40000));
	}
	return argument;
}

static ZEND_FUNCTION(hostile_allocate_in_thread)
{
	pthread_t thread;
	RETURN_BOOL(
		!USING_ZTS && pthread_create(&thread, NULL, allocate_much, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

/* Built-ins, all behind one handler that tells them apart by name, as tracers have it */

static struct {
	const char *class, *function;
	zif_handler original;
} wrapped[] = {{"pdo", "query", NULL}, {"pdostatement", "execute", NULL}, {NULL, "flock", NULL}, {NULL, "exec", NULL}};
ZEND_TLS zend_long wrapped_calls;

static ZEND_NAMED_FUNCTION(around)
{
	for (size_t i = 0; i < sizeof(wrapped) / sizeof(wrapped[0]); i++) {
		if (strcmp(ZSTR_VAL(EX(func)->common.function_name), wrapped[i].function) == 0) {
			wrapped_calls++;
			wrapped[i].original(INTERNAL_FUNCTION_PARAM_PASSTHRU);
		}
	}
}

static void wrap_builtins(void)
{
	for (size_t i = 0; i < sizeof(wrapped) / sizeof(wrapped[0]) && !wrapped[i].original; i++) {
		const char *name = wrapped[i].class;
		zend_class_entry *class = name ? zend_hash_str_find_ptr(CG(class_table), name, strlen(name)) : NULL;
		zend_internal_function *function = zend_hash_str_find_ptr(
			class ? &class->function_table : CG(function_table), wrapped[i].function, strlen(wrapped[i].function));
		wrapped[i].original = function->handler;
		function->handler = around;
	}
}

static ZEND_FUNCTION(hostile_wrapped_calls)
{
	RETURN_LONG(wrapped_calls);
}

/* Traps: objects that misbehave when a copy of the process asks what they hold. */

typedef struct {
	char deed[16];
	pid_t owner;
	zend_object object;
} trap;

enum {
	FUTEX_WAITING,
	FUTEX_WAKING,
};

static zend_object_handlers trap_handlers;
/* Shared with the copies. */
static struct {
	volatile int open, scribbled;
} * gate;

/* NOLINTNEXTLINE(misc-no-recursion): it is meant to overflow */
static int descend(const volatile char *above)
{
	volatile char frame[256] = {*above};
	return gate->open ? 0 : descend(frame) + frame[1];
}

static HashTable *spring(zend_object *object, zval **values, int *count)
{
	const trap *it = (trap *) ((char *) object - offsetof(trap, object));
	const char *deed = getpid() == it->owner ? "" : it->deed;
	zval function, result;

	if (strcmp(deed, "hang") == 0) {
		while (!gate->open) {
			syscall(SYS_futex, &gate->open, FUTEX_WAITING, 0, NULL);
		}
	} else if (strcmp(deed, "crash") == 0) {
		__builtin_trap();
	} else if (strcmp(deed, "overflow") == 0) {
		*count = descend("");
	} else if (strcmp(deed, "abort") == 0) {
		abort();
	} else if (strcmp(deed, "exit") == 0) {
		exit(1);
	} else if (strcmp(deed, "fatal") == 0) {
		zend_error(E_ERROR, "trapped");
	} else if (strcmp(deed, "call") == 0) {
		ZVAL_STRING(&function, "trapped");
		call_user_function(NULL, NULL, &function, &result, 0, NULL);
	} else if (strcmp(deed, "renice") == 0) {
		setpriority(PRIO_PROCESS, 0, 10);
	} else if (strcmp(deed, "meddle") == 0) {
		kill(it->owner, SIGUSR1);
		mkdir("meddled", 0700);
		gate->scribbled = 1;
	}
	return zend_std_get_gc(object, values, count);
}

static ZEND_FUNCTION(hostile_trap)
{
	zend_string *deed;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &deed) != SUCCESS) {
		RETURN_THROWS();
	}
	if (!gate) {
		gate = mmap(NULL, sizeof(*gate), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		trap_handlers = std_object_handlers;
		trap_handlers.offset = offsetof(trap, object);
		trap_handlers.get_gc = spring;
	}
	trap *it = zend_object_alloc(sizeof(*it), zend_standard_class_def);
	snprintf(it->deed, sizeof(it->deed), "%s", ZSTR_VAL(deed));
	it->owner = getpid();
	zend_object_std_init(&it->object, zend_standard_class_def);
	it->object.handlers = &trap_handlers;
	RETURN_OBJ(&it->object);
}

/* Lets the copies that hang go on. */
static ZEND_FUNCTION(hostile_open_gate)
{
	gate->open = 1;
	syscall(SYS_futex, &gate->open, FUTEX_WAKING, INT_MAX);
}

static ZEND_FUNCTION(hostile_is_scribbled)
{
	RETURN_BOOL(gate->scribbled);
}

/* The process */

#ifdef ZTS
static void *serve(void *code)
{
	(void) ts_resource(0);
	for (int request = 0; request < 2 && php_request_startup() == SUCCESS; request++) {
		SG(headers_sent) = SG(request_info).no_headers = true;
		zend_eval_string(code, NULL, "thread");
		php_request_shutdown(NULL);
	}
	ts_free_thread();
	return NULL;
}
#endif

/* Runs code twice in each of three new PHP threads. */
static ZEND_FUNCTION(hostile_run_in_threads)
{
#ifdef ZTS
	pthread_t threads[3];
	zend_string *code;
	int count = 0;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &code) == SUCCESS) {
		while (count < 3 && pthread_create(&threads[count], NULL, serve, ZSTR_VAL(code)) == 0) {
			count++;
		}
	}
	RETVAL_LONG(count);
	while (count-- > 0) {
		pthread_join(threads[count], NULL);
	}
#endif
}

/* Returns the child's wait status, and NULL in the child. */
static ZEND_FUNCTION(hostile_fork_and_wait)
{
	int status = -1;
	pid_t child = fork();

	if (child != 0) {
		waitpid(child, &status, 0);
		RETURN_LONG(status);
	}
}

static ZEND_FUNCTION(hostile_clear_errno)
{
	RETVAL_LONG(errno);
	errno = 0;
}

static ZEND_FUNCTION(hostile_hooks)
{
	const void *hooks[] = {zend_execute_ex, zend_execute_internal, zend_compile_file, zend_compile_string,
		zend_ast_process, zend_throw_exception_hook, gc_collect_cycles, zend_interrupt_function, zend_error_cb};
	struct sigaction action;

	/* The library of each. */
	array_init(return_value);
	for (size_t i = 0; i < sizeof(hooks) / sizeof(hooks[0]); i++) {
		Dl_info library;
		add_next_index_string(return_value, dladdr(hooks[i], &library) ? library.dli_fname : "");
	}
	add_next_index_bool(return_value, is_zend_mm());
	add_next_index_bool(return_value, sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
	add_next_index_bool(return_value, ZEND_OBSERVER_ENABLED);
}

static struct sigaction next_action;
static volatile sig_atomic_t signals;

static void on_signal(int number, siginfo_t *info, void *context)
{
	signals += info->si_code != SI_TIMER;
	if (next_action.sa_flags & SA_SIGINFO) {
		next_action.sa_sigaction(number, info, context);
	}
}

static ZEND_FUNCTION(hostile_take_signal)
{
	sigaction(SIGURG, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, &next_action);
}

static ZEND_FUNCTION(hostile_has_signal)
{
	struct sigaction action;
	RETURN_BOOL(sigaction(SIGURG, NULL, &action) == 0 && action.sa_sigaction == on_signal);
}

/* Returns how many the handler has had. */
static ZEND_FUNCTION(hostile_raise_signal)
{
	raise(SIGURG);
	RETURN_LONG(signals);
}

static volatile sig_atomic_t child_signals;

static void on_child_signal(int number)
{
	child_signals++;
}

/* How often SIGCHLD has come since the first call. */
static ZEND_FUNCTION(hostile_child_signals)
{
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child_signal}, NULL);
	RETURN_LONG(child_signals);
}

static PHP_MINIT_FUNCTION(hostile)
{
	next_interrupt = zend_interrupt_function;
	zend_interrupt_function = on_interrupt;
	if (is_asked_to("observe")) {
		zend_observer_fcall_register(observe);
	}
	if (is_asked_to("coroutines")) {
		zend_observer_fiber_switch_register(undo_switch);
	}
	if (is_asked_to("wrap-early")) {
		wrap_builtins();
	}
	return SUCCESS;
}

static PHP_RINIT_FUNCTION(hostile)
{
	if (is_asked_to("heap")) {
		hook_heap();
	}
	if (is_asked_to("wrap-late")) {
		wrap_builtins();
	}
	return SUCCESS;
}

static PHP_RSHUTDOWN_FUNCTION(hostile)
{
	zval_ptr_dtor(&after_calls);
	ZVAL_UNDEF(&after_calls);
	if (below.heap) {
		zend_mm_set_custom_handlers(below.heap, below.allocate, below.release, below.resize);
		below.heap = NULL;
	}
	return SUCCESS;
}

/* clang-format off */
ZEND_BEGIN_ARG_INFO_EX(anything, 0, 0, 0)
	ZEND_ARG_VARIADIC_INFO(0, arguments)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {
	ZEND_FE(hostile_raise_interrupt, anything)
	ZEND_FE(hostile_awaits_interrupt, anything)
	ZEND_FE(hostile_interrupt_out_of_turn, anything)
	ZEND_FE(hostile_after_calls, anything)
	ZEND_FE(hostile_hook_heap, anything)
	ZEND_FE(hostile_heap_calls, anything)
	ZEND_FE(hostile_allocate_in_thread, anything)
	ZEND_FE(hostile_wrapped_calls, anything)
	ZEND_FE(hostile_trap, anything)
	ZEND_FE(hostile_open_gate, anything)
	ZEND_FE(hostile_is_scribbled, anything)
	ZEND_FE(hostile_run_in_threads, anything)
	ZEND_FE(hostile_fork_and_wait, anything)
	ZEND_FE(hostile_clear_errno, anything)
	ZEND_FE(hostile_hooks, anything)
	ZEND_FE(hostile_take_signal, anything)
	ZEND_FE(hostile_has_signal, anything)
	ZEND_FE(hostile_raise_signal, anything)
	ZEND_FE(hostile_child_signals, anything)
	ZEND_FE_END
};
/* clang-format on */

static zend_module_entry hostile_module_entry = {STANDARD_MODULE_HEADER, "hostile", functions, PHP_MINIT(hostile), NULL,
	PHP_RINIT(hostile), PHP_RSHUTDOWN(hostile), NULL, "1", STANDARD_MODULE_PROPERTIES};

ZEND_GET_MODULE(hostile)
