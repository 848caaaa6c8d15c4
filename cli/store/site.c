#include "store/site.h"

#include <stdio.h>
#include <string.h>

frame_id site_of(const profile *p, stack_id stack)
{
	while (profile_stack_parent(p, stack) && !site_has_source(p, p->stacks.items[stack].frame)) {
		stack = profile_stack_parent(p, stack);
	}
	return p->stacks.items[stack].frame;
}

static const char *path_end(const char *path)
{
	const char *last = strrchr(path, '/');
	const char *before = last ? memrchr(path, '/', (size_t) (last - path)) : NULL;
	return before && before != path ? before + 1 : path;
}

site_text site_describe(const profile *p, frame_id frame)
{
	site_text result;
	const profile_frame *at = profile_frame_at(p, frame);
	const profile_function *function = profile_function_at(p, at->function);
	const char *file = path_end(profile_string(p, function->file));
	const char *name = function->kind == SONDE_FUNCTION_FILE ? "" : site_short_name(p, at->function);
	name = function->kind == SONDE_FUNCTION_CLOSURE && *file ? "{closure}" : name;
	if (function->compiled_file) {
		/* The file says the template's name already. */
		const char *part = strstr(name, "::");
		name = part ? part + 2 : "";
	}
	/* A precision of 0 prints nothing for a line of 0. */
	snprintf(result.text, sizeof(result.text), "%s%s%s%s%.0u", name, *name && *file ? "  " : "", file,
		*file && at->line ? ":" : "", *file ? at->line : 0);
	return result;
}

const char *site_short_name(const profile *p, function_id function)
{
	const char *name = profile_function_name(p, function);
	const profile_function *fields = profile_function_at(p, function);
	if (fields->kind == SONDE_FUNCTION_FILE) {
		return path_end(name);
	}
	/* An array's key has no namespace to lose, even if it is a class's name. */
	if (fields->kind == SONDE_FUNCTION_OPERATION || fields->compiled_file || *name == '[') {
		return name;
	}
	/* An argument follows the plain name, and keeps its backslashes. */
	for (const char *at = name + strnlen(name, strlen(profile_plain_name(p, fields))); at > name; at--) {
		/* A repaired byte, \xNN, is no namespace. */
		if (at[-1] == '\\' && *at && !(*at == 'x' && strspn(at + 1, "0123456789ABCDEF") >= 2)) {
			return at;
		}
	}
	return name;
}
