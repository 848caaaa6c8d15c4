#include "output/findings_json.h"

#include <string.h>

#include "output/report_json.h"
#include "util/text.h"

static json_t *amount_json(int64_t value)
{
	return value ? json_integer(value) : json_null();
}

static json_t *finding_json(const profile *p, const finding *of, const query *what)
{
	char *line = query_command(what, of->command);
	buffer command = {0};
	text_add_repaired(&command, line, strlen(line));
	json_t *object = json_pack("{ss ss ss so so so so ss? ss? ss? ss}", "code", finding_code(of->kind), "title",
		finding_title(of->kind), "text", of->text, "time", amount_json(of->time), "share",
		of->time ? json_real(of->weight) : json_null(), "bytes", amount_json(of->bytes), "count",
		amount_json(of->count), "owner", profile_text(p, of->owner), "endpoint", profile_text(p, of->endpoint),
		"operation", profile_text(p, profile_operation_at(p, of->operation)->text), "command", command.data);
	buffer_free(&command);
	free(line);
	return joined_json(object, site_json(p, of->site));
}

json_t *findings_json(const profile *p, const findings *of, const query *what)
{
	json_t *list = json_array();
	ARRAY_EACH (each, of->all) {
		json_array_append_new(list, finding_json(p, each, what));
	}
	return json_pack("{so ss? sb}", "findings", list, "findings_doubt", of->doubt, "enough_data", of->enough_data);
}
