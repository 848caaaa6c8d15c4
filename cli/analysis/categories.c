#include "analysis/categories.h"

#include <string.h>

#include "store/owner.h"
#include "store/pattern.h"
#include "store/site.h"
#include "util/text.h"

/* A library may reach its own lower layers through this many frames of other packages, such as a collection's map(). */
#define DETOUR_MAX 3

static const struct {
	const char *name;
	const char *functions; /* the library and the built-ins beneath it; `.` stands for a namespace's backslash */
} definitions[CATEGORY_COUNT] = {
	[CATEGORY_DATABASE] = {"database",
		"^(PDO(Statement)?::|Pdo\\W|mysqli|pg_|SQLite3|oci_|odbc_|sqlsrv_|MongoDB\\W|wpdb::|Doctrine.(DBAL|ORM|ODM)\\W"
		"|Illuminate.Database\\W|Wikimedia.Rdbms\\W|Drupal.(Core.Database|(mysql|pgsql|sqlite).Driver)\\W"
		"|Cake.(Database|ORM)\\W|yii.db\\W|(Laminas|Zend).Db\\W|Zend_Db_|Magento.Framework.DB\\W|Propel.Runtime\\W)"},
	[CATEGORY_CACHE] = {"cache",
		"^(Redis(Cluster|Array)?::|Relay\\W|Memcached?::|memcache_|apcu_|Predis\\W|Symfony.Component.Cache\\W"
		"|Illuminate.(Cache|Redis)\\W|Doctrine.Common.Cache\\W|Drupal.Core.Cache.\\w*Backend|WP_Object_Cache::"
		"|wp_cache_|Wikimedia.ObjectCache\\W|\\w*BagOStuff::|WANObjectCache::|MemcachedClient::|yii.caching\\W)"},
	[CATEGORY_HTTP] = {"HTTP",
		"^(curl_|SoapClient::|GuzzleHttp\\W(?!Psr7)|Symfony.Component.HttpClient\\W|Illuminate.Http.Client\\W"
		"|Http.(Client|Adapter)\\W|WP_Http\\w*::|wp_(safe_)?remote_|WpOrg.Requests\\W|Requests(_\\w+)?::"
		"|MediaWiki.Http.HttpRequestFactory|(Wikimedia.Http.)?MultiHttpClient::|(MW|Guzzle)HttpRequest::)"},
	[CATEGORY_FILES] = {"files",
		"^((f(open|close|read|write|puts|gets|getc|getcsv|putcsv|lock|flush|sync|seek|stat|truncate|passthru)|file"
		"|file_(get_contents|put_contents|exists)|file(size|mtime|perms)|is_(file|dir|link|readable|writable)|l?stat"
		"|realpath|readfile|glob|scandir|(open|read|mk|rm)dir|unlink|rename|copy|touch|chmod|tempnam|(md5|sha1|hash)_"
		"file"
		"|stream_(get_contents|copy_to_stream|resolve_include_path))$|Spl(Temp)?File(Object|Info)::"
		"|(Recursive)?DirectoryIterator::|FilesystemIterator::|Symfony.Component.(Filesystem|Finder)\\W"
		"|Illuminate.Filesystem\\W|League.Flysystem\\W)"},
	[CATEGORY_PROCESSES] = {"subprocesses",
		"^((exec|shell_exec|system|passthru|popen|pclose|proc_open|proc_close|pcntl_wait(pid)?)$"
		"|Symfony.Component.Process\\W|Shellbox.Command\\W)"},
	[CATEGORY_AUTOLOADING] = {"autoloading",
		"(?i)^(Composer.Autoload\\W|ComposerAutoloaderInit|spl_autoload|\\{closure:(\\w*autoload\\w*|ClassLoader)\\."
		"php)"
		"|(auto|class)loader::|^(?!wp_).*autoload(er)?$"},
	[CATEGORY_COMPILATION] = {"compilation", "^(\\[compile\\]|opcache_compile_file)$"},
	[CATEGORY_GC] = {"garbage collection", "^(\\[gc\\]|gc_collect_cycles)$"},
};

const char *category_name(category_kind kind)
{
	return definitions[kind].name;
}

typedef struct {
	uint8_t kind;
	bool in_plugin, in_package, in_library;
} function_class;

/* Main thread. The patterns see only PHP's name, and a page asks for each name several times. */
static category_kind category_of(const profile *p, function_id id)
{
	static pattern *libraries[CATEGORY_COUNT];
	static intern_table names;
	static ARRAY(category_kind) kinds; /* by name */
	const profile_function *function = profile_function_at(p, id);
	if (function->kind > SONDE_FUNCTION_MARKER) {
		return CATEGORY_NONE;
	}
	const char *name = profile_plain_name(p, function);
	uint32_t place = intern_add(&names, name, strlen(name));
	for (category_kind kind = CATEGORY_NONE + 1; place == kinds.count && kind < CATEGORY_COUNT; kind++) {
		libraries[kind] =
			libraries[kind] ? libraries[kind] : pattern_new(definitions[kind].name, definitions[kind].functions);
		if (pattern_matches_plainly(libraries[kind], p, id)) {
			ARRAY_PUSH(kinds, kind);
		}
	}
	return *ARRAY_AT(kinds, place);
}

static function_class *classify_functions(const profile *p)
{
	function_class *classes = memory_alloc(profile_function_count(p), sizeof(*classes));
	for (function_id function = 1; function < profile_function_count(p); function++) {
		string_id file = profile_function_at(p, function)->file;
		bool is_http = profile_function_at(p, function)->kind == SONDE_FUNCTION_OPERATION &&
			text_starts_with(profile_function_name(p, function), "[http]");
		classes[function] = (function_class){is_http ? CATEGORY_HTTP : category_of(p, function),
			owner_is_plugin(p, file), owner_is_package(p, file), owner_is_library(p, file)};
	}
	return classes;
}

/* Whether code of no library's name still does the work of the library that called it. */
static bool belongs_to_caller(const profile *p, frame_id frame, frame_id calling, category_kind callers)
{
	const profile_function *function = site_function(p, frame);
	return !site_has_source(p, frame) || (function->kind == SONDE_FUNCTION_FILE && callers == CATEGORY_AUTOLOADING) ||
		(function->kind == SONDE_FUNCTION_CLOSURE && function->file == site_function(p, calling)->file);
}

static category_position advance(
	const profile *p, category_position from, stack_id stack, const function_class *classes)
{
	function_class class = classes[profile_stack_leaf(p, stack)->function];
	category_kind kind = class.kind;
	stack_id parent = profile_stack_parent(p, stack);
	frame_id frame = p->stacks.items[stack].frame, calling = p->stacks.items[parent].frame;
	/* Clients read sockets, and caches and autoloaders read files, with the same functions. */
	if (from.kind && (kind ? kind == CATEGORY_FILES : belongs_to_caller(p, frame, calling, from.kind))) {
		return from;
	}
	if (kind) {
		bool inside = from.kind || from.within == kind || !site_has_source(p, calling) || from.for_plugin;
		stack_id caller = inside ? from.caller : parent;
		return (category_position){caller ? caller : stack, kind, kind, .for_plugin = from.for_plugin};
	}
	if (!site_has_source(p, frame)) {
		return from;
	}
	if (class.in_library && from.for_plugin) {
		return (category_position){.caller = from.caller, .for_plugin = true};
	}
	if (from.within && from.detour < DETOUR_MAX && class.in_package) {
		return (category_position){.caller = from.caller, .within = from.within, .detour = from.detour + 1};
	}
	return (category_position){.caller = stack, .for_plugin = class.in_plugin};
}

static int largest_first(const void *left, const void *right)
{
	const category *a = left, *b = right;
	return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->kind, b->kind);
}

category_position *categories_locate(const profile *p)
{
	function_class *classes = classify_functions(p);
	category_position *positions = memory_alloc(p->stacks.count, sizeof(*positions));
	for (stack_id stack = 1; stack < p->stacks.count; stack++) {
		positions[stack] = advance(p, positions[profile_stack_parent(p, stack)], stack, classes);
	}
	free(classes);
	return positions;
}

stack_id categories_outside_client(const category_position *positions, stack_id stack)
{
	category_kind kind = positions[stack].kind;
	return kind == CATEGORY_DATABASE || kind == CATEGORY_CACHE || kind == CATEGORY_HTTP ? positions[stack].caller
																						: stack;
}

categories categories_new(const profile *p, const cells *values, measure what)
{
	category_position *positions = categories_locate(p);
	category sums[CATEGORY_COUNT] = {0};
	ARRAY_EACH (each, *values) {
		category_position at = positions[each->key.stack];
		int64_t value = at.kind ? measure_of(what, each->key.kind, each->values) : 0;
		if (value) {
			sums[at.kind].value += value;
			ranking_at(&sums[at.kind].callers, p->stacks.items[at.caller].frame)->self += value;
		}
	}
	free(positions);

	categories found = {0};
	for (category_kind kind = CATEGORY_NONE + 1; kind < CATEGORY_COUNT; kind++) {
		if (sums[kind].callers.rows.count) {
			sums[kind].kind = kind;
			ranking_sort_by_self(&sums[kind].callers);
			ARRAY_PUSH(found, sums[kind]);
		}
	}
	ARRAY_SORT(found, largest_first);
	return found;
}

void categories_free(categories *of)
{
	for (size_t i = 0; i < of->count; i++) {
		ranking_free(&of->items[i].callers);
	}
	ARRAY_FREE(*of);
}
