#include "analysis/own_code.h"

#include "store/owner.h"
#include "store/site.h"
#include "util/text.h"

enum {
	LIBRARY = 1,
	OWN,
};

bool own_code_has(own_code *own, frame_id frame)
{
	string_id file = site_function(own->p, frame)->file;
	uint64_t *verdict = map_at(&own->verdicts, file);
	*verdict = *verdict ? *verdict : owner_is_library(own->p, file) ? LIBRARY : OWN;
	return frame && site_has_source(own->p, frame) && *verdict == OWN;
}

static bool is_script(const profile *p, frame_id frame)
{
	return site_function(p, frame)->kind == SONDE_FUNCTION_FILE;
}

static bool is_front_controller(const profile *p, stack_id stack)
{
	const char *path = profile_string(p, site_function(p, p->stacks.items[stack].frame)->file);
	return !profile_stack_parent(p, stack) &&
		(text_ends_with(path, "/index.php") || text_ends_with(path, "/artisan") ||
			text_ends_with(path, "/bin/console"));
}

frame_id own_code_line(own_code *own, stack_id stack)
{
	const profile *p = own->p;
	frame_id library = 0; /* the outermost so far */
	for (; stack; stack = profile_stack_parent(p, stack)) {
		frame_id frame = p->stacks.items[stack].frame;
		if (!own_code_has(own, frame)) {
			library = site_has_source(p, frame) ? frame : library;
		} else if (!library || !is_script(p, frame) || !(is_script(p, library) || is_front_controller(p, stack))) {
			return frame;
		}
	}
	return 0;
}

frame_id own_code_site(own_code *own, stack_id stack)
{
	frame_id line = own_code_line(own, stack);
	return line ? line : site_of(own->p, stack);
}

void own_code_free(own_code *own)
{
	map_free(&own->verdicts);
}
