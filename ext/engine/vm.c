#include "vm.h"

#include "SAPI.h"
#include "php_ini.h"
#include "zend_vm.h"

#include <ucontext.h>

static bool has_opcache, can_jit, has_swoole, is_frankenphp;

/* No code has been compiled yet, so all that the request has interned is input. */
static void note_input_keys(sonde_vm *vm)
{
	const zend_string *key;

	for (size_t i = 0; i < SONDE_COUNT(vm->input_keys); i++) {
		SONDE_STORE(vm->input_keys[i], 0);
	}
	ZEND_HASH_FOREACH_STR_KEY(&CG(interned_strings), key)
	{
		uint64_t mixed = sonde_mix(0, ZSTR_H(key));
		SONDE_STORE(SONDE_INPUT_WORD(vm, mixed), SONDE_LOAD(SONDE_INPUT_WORD(vm, mixed)) | SONDE_INPUT_BITS(mixed));
	}
	ZEND_HASH_FOREACH_END();
}

void sonde_vm_prepare(sonde_vm *vm)
{
	zend_mm_heap *heap = zend_mm_get_heap();
	uintptr_t chunk = (uintptr_t) heap & ~(ZEND_MM_CHUNK_SIZE - 1);

#ifdef ZTS
	SONDE_STORE(vm->executor, TSRMG_FAST_BULK(executor_globals_offset, zend_executor_globals *));
	SONDE_STORE(vm->compiler, TSRMG_FAST_BULK(compiler_globals_offset, zend_compiler_globals *));
#else
	SONDE_STORE(vm->executor, &executor_globals);
	SONDE_STORE(vm->compiler, &compiler_globals);
#endif
	/* PHP's own heap lives in its first chunk. */
	SONDE_STORE(vm->first_chunk, is_zend_mm() && !SONDE_FREES_HEAP_UNANNOUNCED ? chunk : 0);
	SONDE_STORE(vm->generation, SONDE_LOAD(vm->generation) + 1);
	SONDE_STORE(vm->collecting, false);
	note_input_keys(vm);
}

sonde_marker sonde_vm_activity(sonde_vm *vm, const zend_execute_data *top)
{
	/* The collector runs destructors, which have frames of their own. */
	if (SONDE_LOAD(vm->collecting) && SONDE_LOAD(vm->collector_caller) == top) {
		return SONDE_IN_GC;
	}
	return SONDE_RACY(SONDE_LOAD(vm->compiler)->in_compilation) ? SONDE_IN_COMPILER : SONDE_NO_MARKER;
}

static bool is_tailcall_vm(void)
{
#if SONDE_HAS_TAILCALL_VM
	return zend_vm_kind() == ZEND_VM_KIND_TAILCALL;
#else
	return false;
#endif
}

const zend_op *sonde_vm_opline_register(const void *context)
{
	const mcontext_t *registers = &((const ucontext_t *) context)->uc_mcontext;

#if defined(__x86_64__) && defined(HAVE_GCC_GLOBAL_REGS)
	return (const zend_op *) registers->gregs[REG_R15];
#elif defined(__aarch64__) && defined(HAVE_GCC_GLOBAL_REGS)
	return (const zend_op *) registers->regs[28];
#else
	(void) registers;
	return NULL;
#endif
}

bool sonde_vm_was_in_sonde(const void *context)
{
	/* The linker puts this library's code between its header and its variables. */
	extern const char library_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
	static char variable;
	const mcontext_t *registers = &((const ucontext_t *) context)->uc_mcontext;

#if defined(__x86_64__)
	uintptr_t at = registers->gregs[REG_RIP];
#elif defined(__aarch64__)
	uintptr_t at = registers->pc;
#else
	uintptr_t at = 0;
	(void) registers;
#endif
	return at >= (uintptr_t) library_start && at < (uintptr_t) &variable;
}

bool sonde_vm_is_command_line(void)
{
	return strcmp(sapi_module.name, "cli") == 0 || strcmp(sapi_module.name, "phpdbg") == 0;
}

static zend_string *setting(const char *name)
{
	zend_ini_entry *entry = zend_hash_str_find_ptr(EG(ini_directives), name, strlen(name));
	return entry && entry->value ? entry->value : ZSTR_EMPTY_ALLOC();
}

/* From settings alone: asking opcache itself has read freed memory in some versions. */
void sonde_vm_detect(void)
{
	bool enabled = zend_ini_parse_bool(setting("opcache.enable")) &&
		(!sonde_vm_is_command_line() || zend_ini_parse_bool(setting("opcache.enable_cli")));

	has_opcache = enabled;
	has_swoole = zend_hash_str_exists(&module_registry, ZEND_STRL("swoole")) ||
		zend_hash_str_exists(&module_registry, ZEND_STRL("openswoole"));
	is_frankenphp = strcmp(sapi_module.name, "frankenphp") == 0;
	can_jit |= enabled && strtoull(ZSTR_VAL(setting("opcache.jit_buffer_size")), NULL, 0) != 0 &&
		!zend_string_equals_literal_ci(setting("opcache.jit"), "disable");
}

void sonde_vm_forget_detected(void)
{
	has_opcache = can_jit = false;
}

bool sonde_vm_has_opcache(void)
{
	return has_opcache;
}

bool sonde_vm_can_jit(void)
{
	return can_jit;
}

const char *sonde_vm_interrupt_hazard(void)
{
	if (can_jit) {
		return "the JIT can run unless opcache.jit=disable, and interrupts make it compute wrong results";
	}
	if (has_swoole) {
		return "Swoole takes any interrupt as a cue to switch coroutines";
	}
	return is_tailcall_vm() ? "the tail-call VM mishandles interrupts" : NULL;
}

void sonde_vm_interrupt(sonde_vm *vm)
{
	/* A plain bool in 8.1, and an atomic one of the same size later. */
	__atomic_store_n((bool *) &SONDE_LOAD(vm->executor)->vm_interrupt, true, __ATOMIC_RELEASE);
	/* On arm64 not even a sequentially consistent store keeps later plain loads behind it. */
	atomic_thread_fence(memory_order_seq_cst);
}

bool sonde_vm_is_frankenphp(void)
{
	return is_frankenphp;
}

bool sonde_vm_has_swoole(void)
{
	return has_swoole;
}
