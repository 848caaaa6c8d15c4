#include "fatal_signals.h"
#include "vm.h"

#include <errno.h>

static const int watched[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static void (*_Atomic before_death)(void);

static void *handler_of(int number)
{
	struct sigaction found;
	return sigaction(number, NULL, &found) == 0 ? (void *) found.sa_handler : (void *) SIG_ERR;
}

void sonde_fatal_signals_let_through(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

static void die(int number, siginfo_t *info, void *context)
{
	void (*last_words)(void) = atomic_load(&before_death);
	int saved = errno;

	/* No default action kills a container's first process. */
	if (last_words && getpid() != 1) {
		last_words();
	}
	sonde_fatal_signals_let_through(number);
	raise(number);
	errno = saved;
}

static void handle_with(int number, void (*handler)(int, siginfo_t *, void *), struct sigaction *replaced)
{
	struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};

	sigfillset(&action.sa_mask);
	sigaction(number, &action, replaced);
}

#ifdef ZEND_SIGNALS
/* The engine's handler holds a signal back while shared memory is half written, and then calls the one in the thread's
 * table, so that is the place for die(). But each request starts by resetting the table, and keeps only a handler that
 * it finds installed in place of the engine's. So a server's SIGTERM, which may come at any moment, gets one. */
static void (*_Atomic engine_handler)(int, siginfo_t *, void *);

static void in_front_of_engine(int number, siginfo_t *info, void *context)
{
#ifdef ZTS
	if (tsrm_is_shutdown() || !tsrm_get_ls_cache()) {
		die(number, info, context);
		return;
	}
	ZEND_TSRMLS_CACHE_UPDATE();
#endif
	void *next = SIGG(handlers)[number - 1].handler;

	if (next == SIG_DFL || next == in_front_of_engine) {
		die(number, info, context);
	} else {
		engine_handler(number, info, context);
	}
}

static void step_in_front(void)
{
	struct sigaction replaced;

	handle_with(SIGTERM, in_front_of_engine, &replaced);
	if (replaced.sa_sigaction != engine_handler && replaced.sa_sigaction != in_front_of_engine) {
		sigaction(SIGTERM, &replaced, NULL);
	}
}

static void watch(int number, bool starting)
{
	zend_signal_entry_t *entry = &SIGG(handlers)[number - 1];

	if (entry->handler != SIG_DFL && entry->handler != in_front_of_engine) {
		return;
	}
	entry->flags = SA_SIGINFO;
	entry->handler = die;
	if (number != SIGTERM) {
		return;
	}
	/* Not where a request starts with the server's own handler, which that would displace. With zend.signal_check, PHP
	 * would warn. The engine's handler has no public name, but is the one that two of its signals share. */
	if (starting && !engine_handler && !sonde_vm_is_command_line() && !SIGG(check)) {
		void *found = handler_of(SIGTERM);
		engine_handler = found == handler_of(SIGPROF) && found != SIG_IGN && found != SIG_ERR ? found : NULL;
	}
	if (engine_handler) {
		step_in_front();
	}
}

static void unwatch(int number)
{
	zend_signal_entry_t *entry = &SIGG(handlers)[number - 1];

	if (entry->handler == die || entry->handler == in_front_of_engine) {
		entry->handler = SIG_DFL;
	}
	if (handler_of(number) == in_front_of_engine) {
		handle_with(number, engine_handler, NULL);
	}
}
#else
/* A bit for each signal that a request has found. Here a handler lasts, so later requests need not look. */
static _Atomic uint32_t seen;

/* A library that has taken the signal since may pass it on to the handler that it found, as it would to no default. */
static void die_unless_replaced(int number, siginfo_t *info, void *context)
{
	if (handler_of(number) == die_unless_replaced) {
		die(number, info, context);
	}
}

static void watch(int number, bool starting)
{
	bool is_new = !(atomic_fetch_or(&seen, 1U << number) >> number & 1);

	if ((is_new || !starting) && getpid() != 1 && handler_of(number) == SIG_DFL) {
		handle_with(number, die_unless_replaced, NULL);
	}
}

static void unwatch(int number)
{
	if (handler_of(number) == die_unless_replaced) {
		signal(number, SIG_DFL);
	}
	seen = 0;
}
#endif

static void watch_all(bool starting)
{
	for (size_t i = 0; SONDE_LOAD(before_death) && i < SONDE_COUNT(watched); i++) {
		watch(watched[i], starting);
	}
}

void sonde_fatal_signals_prepare(void (*last_words)(void))
{
	atomic_store(&before_death, last_words);
#if defined(ZTS) && defined(ZEND_SIGNALS)
	/* A threaded server's main thread takes the signals and serves no request, so its table keeps the defaults. */
	watch_all(false);
#endif
}

void sonde_fatal_signals_start_request(void)
{
	watch_all(true);
}

void sonde_fatal_signals_renew(void)
{
	watch_all(false);
}

void sonde_fatal_signals_unwatch(void)
{
	for (size_t i = 0; SONDE_LOAD(before_death) && i < SONDE_COUNT(watched); i++) {
		unwatch(watched[i]);
	}
	atomic_store(&before_death, NULL);
}

void sonde_fatal_signals_hold(sigset_t *before)
{
	sigset_t held;

	sigemptyset(&held);
	for (size_t i = 0; i < SONDE_COUNT(watched); i++) {
		sigaddset(&held, watched[i]);
	}
	pthread_sigmask(SIG_BLOCK, &held, before);
}
