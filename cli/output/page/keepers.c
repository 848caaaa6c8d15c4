#include "output/page/keepers.h"

#include "output/retainers_json.h"

/* As links name a frame of the flame graph. */
static json_t *steps_json(const profile *p, stack_id path)
{
	json_t *names = json_array();
	for (; path; path = profile_stack_parent(p, path)) {
		const char *name = profile_function_name(p, profile_stack_leaf(p, path)->function);
		json_array_insert_new(names, 0, json_string_nocheck(name));
	}
	return names;
}

static json_t *row_json(const profile *p, const retainer *of)
{
	char *holdings = retainer_holdings(p, of);
	json_t *more = json_pack("{so so so sb}", "brief", json_string_nocheck(of->brief_path), "holds",
		json_string_nocheck(holdings), "steps", steps_json(p, of->stack), "perEndpoint", of->per_endpoint);
	free(holdings);
	return joined_json(retainer_json(p, of), more);
}

json_t *keepers_json(profile *p, const thread_retentions *threads, size_t count, size_t room)
{
	if (!count) {
		return json_null();
	}
	retainers found = retainers_new(p, threads, count);
	json_t *rows = json_array();
	size_t size = 0;
	int64_t left_out = 0, bytes_left_out = 0;
	ARRAY_EACH (each, found.all) {
		if (each->meaning || size < room) {
			json_t *row = row_json(p, each);
			size += each->meaning ? 0 : page_size_of(row);
			json_array_append_new(rows, row);
		} else {
			left_out++;
			sum_add(&bytes_left_out, each->bytes);
		}
	}
	json_t *table = json_pack("{so sI sI sI sI sI s{sI sI}}", "rows", rows, "heaps", INT(found.heaps), "bytes",
		INT(found.bytes), "paired", INT(found.paired), "jobs", INT(found.jobs), "duration", INT(found.duration),
		"leftOut", "count", INT(left_out), "bytes", INT(bytes_left_out));
	retainers_free(&found);
	return table;
}
