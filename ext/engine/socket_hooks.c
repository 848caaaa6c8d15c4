#include "socket_hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>

/* Each table and each factory has functions of its own here. So none depends on what a stream points to, which another
 * extension may have changed again. PHP has six such tables and two factories, and Swoole one of each. */
#define EACH_TABLE(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6)
#define TABLES 7
#define EACH_FACTORY(DO) DO(0) DO(1) DO(2) DO(3)
#define FACTORIES 4

static sonde_socket_hooks hooks;
static php_stream_transport_factory factories[FACTORIES];
/* A page that is never unmapped once it is in use, since persistent streams may outlast the extension. */
static php_stream_ops *copies;
static struct table {
	const php_stream_ops *_Atomic original; /* claims the slot */
	_Atomic bool ready;
	php_stream_ops saved; /* the original may be unloaded before we are */
	php_stream_ops next;
} tables[TABLES];

static const php_stream_ops *original_of(const php_stream_ops *ops)
{
	uintptr_t index = ((uintptr_t) ops - (uintptr_t) copies) / sizeof(*ops);

	return copies && index < TABLES ? SONDE_LOAD(tables[index].original) : ops;
}

bool sonde_socket_is_hooked(const php_stream *stream)
{
	return original_of(stream->ops) != stream->ops;
}

/* OpenSSL takes a session only from a stream that has its table. The caller's argument keeps the resource alive. */
static int set_up_crypto(const struct table *table, php_stream *stream, int value, php_stream_xport_crypto_param *setup)
{
	php_stream *session = setup->inputs.session;
	const zend_resource *resource = session->res;
	const php_stream_ops *ops = session->ops;

	session->ops = original_of(ops);
	int result = table->saved.set_option(stream, PHP_STREAM_OPTION_CRYPTO_API, value, setup);
	if (!resource || resource->ptr == session) {
		session->ops = ops;
	}
	return result;
}

/* To bind or connect, PHP tells the kinds of socket apart by their table's address. The application does not have the
 * stream yet, so it cannot close it meanwhile. */
static int set_option_as_before(const struct table *table, php_stream *stream, int option, int value, void *parameter)
{
	const php_stream_xport_param *request = parameter;
	php_stream_xport_crypto_param *crypto = parameter;

	if (option == PHP_STREAM_OPTION_XPORT_API &&
		(request->op == STREAM_XPORT_OP_BIND || request->op == STREAM_XPORT_OP_CONNECT ||
			request->op == STREAM_XPORT_OP_CONNECT_ASYNC)) {
		const php_stream_ops *ops = stream->ops;
		stream->ops = SONDE_LOAD(table->original);
		int result = table->saved.set_option(stream, option, value, parameter);
		stream->ops = ops;
		return result;
	}
	if (option == PHP_STREAM_OPTION_CRYPTO_API && crypto->op == STREAM_XPORT_CRYPTO_OP_SETUP &&
		crypto->inputs.session) {
		return set_up_crypto(table, stream, value, crypto);
	}
	return table->saved.set_option(stream, option, value, parameter);
}

#define DEFINE_TABLE(n) \
	static ssize_t read_##n(php_stream *stream, char *buffer, size_t size) \
	{ \
		return hooks.read(&tables[n].next, stream, buffer, size); \
	} \
	static ssize_t write_##n(php_stream *stream, const char *buffer, size_t size) \
	{ \
		return hooks.write(&tables[n].next, stream, buffer, size); \
	} \
	static int close_##n(php_stream *stream, int close_handle) \
	{ \
		hooks.closing(stream); \
		return tables[n].next.close(stream, close_handle); \
	} \
	static int set_option_##n(php_stream *stream, int option, int value, void *parameter) \
	{ \
		return hooks.set_option(&tables[n].next, stream, option, value, parameter); \
	} \
	static int next_set_option_##n(php_stream *stream, int option, int value, void *parameter) \
	{ \
		return set_option_as_before(&tables[n], stream, option, value, parameter); \
	}
EACH_TABLE(DEFINE_TABLE)

static void fill(size_t index, const php_stream_ops *original)
{
	struct table *table = &tables[index];
	php_stream_ops *copy = &copies[index];

	*copy = table->next = table->saved = *original;
#define FILL_TABLE(n) \
	if (index == (n)) { \
		copy->read = read_##n; \
		copy->write = write_##n; \
		copy->close = close_##n; \
		copy->set_option = set_option_##n; \
		table->next.set_option = next_set_option_##n; \
	}
	EACH_TABLE(FILL_TABLE)
	atomic_store(&table->ready, true);
}

/* Another extension's streams than Swoole's, and its copies of PHP's tables, may depend on their address in ways that
 * are unknown here. Such a copy does not lie in the library that its label does. */
static bool is_known(const php_stream_ops *ops)
{
	static const char *const labels[] = {"tcp_socket/ssl", "tcp_socket", "unix_socket", "udp_socket", "udg_socket",
		"generic_socket", SONDE_SWOOLE_SOCKET};
	int saved = errno;
	bool known = false;
	Dl_info table, label;

	for (size_t i = 0; i < SONDE_COUNT(labels) && ops->label && !known; i++) {
		known = strcmp(ops->label, labels[i]) == 0;
	}
	known = known && dladdr(ops, &table) && dladdr(ops->label, &label) && table.dli_fbase == label.dli_fbase;
	errno = saved;
	return known;
}

/* No thread waits for another: two that meet here may each fill a slot. */
void sonde_socket_hooks_add(php_stream *stream)
{
	for (size_t i = 0; copies && i < TABLES; i++) {
		const php_stream_ops *original = atomic_load(&tables[i].original);

		if (!original) {
			if (!is_known(stream->ops)) {
				return;
			}
			if (atomic_compare_exchange_strong(&tables[i].original, &original, stream->ops)) {
				fill(i, original = stream->ops);
			}
		}
		if (original == stream->ops) {
			if (atomic_load(&tables[i].ready)) {
				stream->ops = &copies[i];
			}
			return;
		}
	}
}

#define DEFINE_FACTORY(n) \
	static php_stream *create_##n(const char *protocol, size_t protocol_length, const char *name, size_t name_length, \
		const char *persistent_id, int options, int flags, struct timeval *timeout, \
		php_stream_context *context STREAMS_DC) \
	{ \
		php_stream *stream = factories[n](protocol, protocol_length, name, name_length, persistent_id, options, flags, \
			timeout, context STREAMS_REL_CC); \
		if (stream) { \
			sonde_socket_hooks_add(stream); \
		} \
		return stream; \
	}
EACH_FACTORY(DEFINE_FACTORY)

#define NAME_FACTORY(n) create_##n,
static const php_stream_transport_factory own_factories[FACTORIES] = {EACH_FACTORY(NAME_FACTORY)};

void sonde_socket_hooks_renew(void)
{
	zval *transport;

	if (!copies) {
		return;
	}
	ZEND_HASH_FOREACH_VAL(php_stream_xport_get_hash(), transport)
	{
		php_stream_transport_factory factory = (php_stream_transport_factory) Z_PTR_P(transport);
		for (size_t i = 0; i < FACTORIES && factory != own_factories[i]; i++) {
			if (!factories[i] || factories[i] == factory) {
				factories[i] = factory;
				Z_PTR_P(transport) = (void *) own_factories[i];
				break;
			}
		}
	}
	ZEND_HASH_FOREACH_END();
}

void sonde_socket_hooks_install(const sonde_socket_hooks *wanted)
{
	void *page = mmap(NULL, TABLES * sizeof(*copies), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page != MAP_FAILED) {
		copies = page;
		hooks = *wanted;
		memset((void *) factories, 0, sizeof(factories));
		sonde_socket_hooks_renew();
	}
}

void sonde_socket_hooks_remove(void)
{
	zval *transport;

	if (!copies) {
		return;
	}
	ZEND_HASH_FOREACH_VAL(php_stream_xport_get_hash(), transport)
	{
		for (size_t i = 0; i < FACTORIES; i++) {
			if (Z_PTR_P(transport) == (void *) own_factories[i]) {
				Z_PTR_P(transport) = (void *) factories[i];
			}
		}
	}
	ZEND_HASH_FOREACH_END();
	for (size_t i = 0; i < TABLES; i++) {
		copies[i] = tables[i].saved;
		SONDE_STORE(tables[i].ready, false);
	}
	if (!SONDE_LOAD(tables[0].original)) {
		munmap(copies, TABLES * sizeof(*copies));
	}
	for (size_t i = 0; i < TABLES; i++) {
		SONDE_STORE(tables[i].original, NULL);
	}
	copies = NULL;
}
