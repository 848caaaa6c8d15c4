/* One PHP thread's engine, as a signal handler or the sampler finds it, and facts about the engine as a whole. */
#ifndef SONDE_VM_H
#define SONDE_VM_H

#include "compat.h"

typedef enum {
	SONDE_NO_MARKER,
	SONDE_TRUNCATED,
	SONDE_IN_GC,
	SONDE_IN_COMPILER,
	SONDE_IN_FIBER,
	SONDE_IN_ENGINE,
} sonde_marker;

typedef struct {
	/* Set between requests by the PHP thread. */
	zend_executor_globals *_Atomic executor;
	zend_compiler_globals *_Atomic compiler;
	/* The heap's first chunk, which stays mapped as long as the thread lives; 0 if there is none. */
	_Atomic uintptr_t first_chunk;
	_Atomic uint32_t generation; /* addresses from before it changed may have been reused */

	_Atomic uint64_t input_keys[64]; /* a Bloom filter: see sonde_vm_may_be_input() */

	_Atomic bool collecting;
	const zend_execute_data *_Atomic collector_caller;
	/* While an allocation is being sampled, the guess at the live opline from before the registers were reused. */
	const zend_op *_Atomic allocating_opline;
} sonde_vm;

/* PHP thread, at the start of each of PHP's requests, before the heap is hooked. */
void sonde_vm_prepare(sonde_vm *vm);
/* What the engine is doing on top of this frame, if it is worth a frame of its own. Any context. */
sonde_marker sonde_vm_activity(sonde_vm *vm, const zend_execute_data *top);

static inline const zend_execute_data *sonde_vm_top(sonde_vm *vm)
{
	return SONDE_RACY(SONDE_LOAD(vm->executor)->current_execute_data);
}

#define SONDE_INPUT_WORD(vm, mixed) ((vm)->input_keys[(mixed) % SONDE_COUNT((vm)->input_keys)])
#define SONDE_INPUT_BITS(mixed) ((uint64_t) 1 << ((mixed) >> 58) | (uint64_t) 1 << ((mixed) >> 52 & 63))

/* Without opcache, PHP interns the keys of a request's query, form and cookies, as if code had spelled them. True for
 * each of those, by its hash, and seldom for another string. Any context. */
static inline bool sonde_vm_may_be_input(sonde_vm *vm, uint64_t hash)
{
	uint64_t mixed = sonde_mix(0, hash);
	return (SONDE_LOAD(SONDE_INPUT_WORD(vm, mixed)) & SONDE_INPUT_BITS(mixed)) == SONDE_INPUT_BITS(mixed);
}

/* Whether a string counts as spelled in the code. The engine interns every string of one byte, wherever it came from.
 * Reads only the header. Any context. */
static zend_always_inline bool sonde_vm_is_spelled(sonde_vm *vm, const zend_string *string)
{
	return ZSTR_IS_INTERNED(string) && ZSTR_LEN(string) > 1 && ZSTR_H(string) &&
		!sonde_vm_may_be_input(vm, ZSTR_H(string));
}

/* Whether the signal with that context interrupted the extension's own code. Async-signal-safe. */
bool sonde_vm_was_in_sonde(const void *context);

/* The interpreter's live opline, or some other value, from a signal's context. */
const zend_op *sonde_vm_opline_register(const void *context);
/* The same for a hook that the interpreter has called, as long as nothing has reused the register. */
static zend_always_inline const zend_op *sonde_vm_opline_here(void)
{
	const zend_op *opline = NULL;
#if defined(__x86_64__) && defined(HAVE_GCC_GLOBAL_REGS)
	__asm__ volatile("mov %%r15, %0" : "=r"(opline));
#elif defined(__aarch64__) && defined(HAVE_GCC_GLOBAL_REGS)
	__asm__ volatile("mov %0, x28" : "=r"(opline));
#endif
	return opline;
}

/* Reads opcache's settings. Call when start-up ends, and again once a pool's own settings apply. */
void sonde_vm_detect(void);
void sonde_vm_forget_detected(void);
bool sonde_vm_has_opcache(void);
/* True if there is a JIT buffer, since ini_set() can then switch the JIT on at any time. */
bool sonde_vm_can_jit(void);
/* NULL, or why the interrupt flag must not be raised. */
const char *sonde_vm_interrupt_hazard(void);
/* Sampler thread. What it reads afterwards is read with the flag up. */
void sonde_vm_interrupt(sonde_vm *vm);

bool sonde_vm_is_command_line(void);
bool sonde_vm_is_frankenphp(void);
bool sonde_vm_has_swoole(void);

#endif
