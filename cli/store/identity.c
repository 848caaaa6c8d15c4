#include "store/identity.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>
#include <string.h>

#include "store/owner.h"

/* The part of a directory's name that changes with each release: in releases/41, release-41 and shop-1.4.2, and a time
 * or a commit's hash, alone or after a name. */
static const char release_directory[] =
	"/((releases?|deploys|deployments|revisions)/\\K[^/]*\\d[^/]*|release[-_]?\\Kv?\\d[^/]*|[^/]+?-\\Kv?\\d+\\.\\d[^/]*"
	"|([^/]*?[-_])??\\K(20\\d\\d(\\d{4}|-\\d\\d-\\d\\d)[-_T:.\\d]*|(?=[a-f]*\\d)(?=\\d*[a-f])[\\da-f]{7,40}))(?=/)";

static pcre2_code *release_pattern;

static void compile_release_pattern(void)
{
	release_pattern =
		pcre2_compile((PCRE2_SPTR) release_directory, PCRE2_ZERO_TERMINATED, 0, &(int){0}, &(PCRE2_SIZE){0}, NULL);
}

/* The path with a star for each release directory, so no longer. The caller frees it. */
static char *without_release(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, compile_release_pattern);
	char *bare = memory_strdup(path);
	PCRE2_SIZE size = strlen(path) + 1;
	if (pcre2_substitute(release_pattern, (PCRE2_SPTR) path, size - 1, 0, PCRE2_SUBSTITUTE_GLOBAL, NULL, NULL,
			(PCRE2_SPTR) "*", 1, (PCRE2_UCHAR *) bare, &size) < 0) {
		memcpy(bare, path, strlen(path) + 1);
	}
	return bare;
}

/* The last so many components of a path, or all of it. */
static const char *ending_of(const char *path, size_t components)
{
	const char *at = strchr(path, '\0');
	for (; components && (at = memrchr(path, '/', (size_t) (at - path))); components--) {
	}
	return at ? at + 1 : path;
}

/* {closure:admin/routes.php:7}, where PHP's name holds the file's; else render (admin/lib.php). The caller frees it. */
static char *qualified_name(const profile *p, const profile_function *function, const char *path, size_t components)
{
	const char *name = profile_string(p, function->name), *base = ending_of(path, 1);
	const char *found = *base && !function->plain_name ? strstr(name, base) : NULL;
	return found
		? memory_printf("%.*s%s%s", (int) (found - name), name, ending_of(path, components), found + strlen(base))
		: memory_printf("%s (%s)", name, ending_of(path, components));
}

bool identity_could_contain(const profile *p, function_id id, const char *text)
{
	const profile_function *function = profile_function_at(p, id);
	char *path = without_release(profile_string(p, function->file));
	bool found = false, whole = !*path || function->kind == SONDE_FUNCTION_FILE;
	for (size_t components = 1; !found && !whole; components++) {
		char *name = qualified_name(p, function, path, components);
		found = strstr(name, text);
		whole = ending_of(path, components) == path;
		free(name);
	}
	free(path);
	return found;
}

typedef struct {
	profile_function function; /* as it was last recorded */
	string_id path; /* without the release */
	function_id id;
} identity;

typedef struct {
	profile *p;
	map paths, newest_files; /* a file's path without the release; the last file that has such a path */
	map places; /* by name and the telling part of the path: the index in `all` + 1 */
	ARRAY(identity) all;
} survey;

static string_id path_of(survey *s, string_id file)
{
	uint64_t *path = map_at(&s->paths, file);
	if (!*path) {
		char *bare = without_release(profile_string(s->p, file));
		*path = profile_add_string(s->p, bare);
		*map_at(&s->newest_files, *path) = file;
		free(bare);
	}
	return (string_id) *path;
}

/* The part of its path that tells a function from its namesakes. A name that somebody chose is seldom used twice by
 * chance, so it needs less than a closure or a template does. Copies of a package are one package. */
static const char *place_of(const profile *p, const profile_function *function, const char *path)
{
	const char *own = function->kind == SONDE_FUNCTION_FILE ? NULL : owner_own_path(path);
	bool named = function->kind == SONDE_FUNCTION_USER && !function->compiled_file &&
		!strchr(profile_string(p, function->class_name), '@');
	return own ? own : named ? ending_of(path, 2) : path;
}

/* Lengthens the colliding names by one component of their paths after another, until they differ. */
static void qualify_names(survey *s)
{
	ARRAY(identity *) pending = {0};
	ARRAY_EACH (each, s->all) {
		ARRAY_PUSH(pending, each);
	}
	for (size_t components = 0; pending.count; components++) {
		map uses = {0};
		string_id *names = memory_alloc(pending.count, sizeof(*names));
		for (size_t i = 0; i < pending.count; i++) {
			names[i] = pending.items[i]->function.name;
			const char *path = profile_string(s->p, pending.items[i]->path);
			if (components && *path) {
				char *name = qualified_name(s->p, &pending.items[i]->function, path, components);
				names[i] = profile_add_string(s->p, name);
				free(name);
			}
			++*map_at(&uses, names[i]);
		}
		size_t left = 0;
		for (size_t i = 0; i < pending.count; i++) {
			const char *path = profile_string(s->p, pending.items[i]->path);
			if (map_get(&uses, names[i]) == 1 || (components && ending_of(path, components) == path)) {
				pending.items[i]->function.name = names[i];
			} else {
				pending.items[left++] = pending.items[i];
			}
		}
		pending.count = left;
		free(names);
		map_free(&uses);
	}
	ARRAY_FREE(pending);
}

static void rewrite_stacks(profile *p)
{
	size_t count = p->frames.entries.count;
	frame_id *frames = memory_alloc(count, sizeof(*frames));
	for (frame_id id = 1; id < count; id++) {
		profile_frame frame = *profile_frame_at(p, id);
		frames[id] = profile_add_frame(p, identity_of(p, frame.function), frame.line);
	}
	ARRAY_EACH (stack, p->stacks) {
		stack->frame = frames[stack->frame];
	}
	free(frames);
}

/* Gives a function its place in `all`. One without a file is any namesake: real recordings hold some methods both
 * with and without their file. */
static void identify(survey *s, function_id id)
{
	profile *p = s->p;
	const profile_function *function = profile_function_at(p, id);
	string_id path = path_of(s, function->file);
	string_id name = function->kind == SONDE_FUNCTION_FILE ? path_of(s, function->name) : function->name;
	string_id place = profile_add_string(p, place_of(p, function, profile_string(p, path)));
	bool is_class = function->kind == SONDE_FUNCTION_CLASS; /* which is never its namesake among functions */
	uint64_t *known = map_at(&s->places, MAP_KEY(name, is_class ? UINT32_MAX : place));
	if (!*known || function->file) {
		*known = *known ? *known : s->all.count + 1;
		*ARRAY_AT(s->all, *known - 1) = (identity){*function, path, 0};
	}
	*ARRAY_AT(p->identities, id) = (function_id) (*known - 1);
	if (!is_class) {
		*map_at(&s->places, MAP_KEY(name, 0)) = p->identities.items[id] + 1;
	}
}

void identity_apply(profile *p)
{
	survey s = {.p = p};
	for (int with_file = 1; with_file >= 0; with_file--) {
		for (function_id id = 0; id < profile_function_count(p); id++) {
			if (with_file == (profile_function_at(p, id)->file != 0)) {
				identify(&s, id);
			}
		}
	}
	ARRAY_EACH (each, s.all) {
		each->function.file = (string_id) map_get(&s.newest_files, each->path);
		if (each->function.kind == SONDE_FUNCTION_FILE) {
			each->function.name = (string_id) map_get(&s.newest_files, path_of(&s, each->function.name));
		}
	}
	qualify_names(&s);
	ARRAY_EACH (each, s.all) {
		each->id = profile_add_function(p, &each->function);
	}
	ARRAY_EACH (each, p->identities) {
		*each = s.all.items[*each].id; /* NOLINT(clang-analyzer-core.NullDereference): each has its identity */
	}
	rewrite_stacks(p);
	map_free(&s.places);
	map_free(&s.paths);
	map_free(&s.newest_files);
	ARRAY_FREE(s.all);
}
