#include "read/query.h"

#include "read/reader.h"
#include "util/message.h"

bool query_option(query *what, int option, const char *value)
{
	switch (option) {
		case 't':
			if (!type_parse(value, &what->type)) {
				message_usage("unknown type '%s'; it can be " TYPE_NAMES, value);
			}
			what->type_given = true;
			return true;
		case QUERY_SINCE:
			what->since_text = value;
			return true;
		case QUERY_UNTIL:
			what->until_text = value;
			return true;
		case QUERY_LABEL:
			filter_add_label(&what->filter, "--label", value);
			return true;
		case QUERY_SLOWER_THAN:
			what->filter.slower_than = options_duration("--slower-than", value);
			return true;
		case QUERY_FOCUS:
			filter_add_pattern(&what->filter.focus, "--focus", value);
			return true;
		case QUERY_IGNORE:
			filter_add_pattern(&what->filter.ignore, "--ignore", value);
			return true;
		case QUERY_HIDE:
			filter_add_pattern(&what->filter.hide, "--hide", value);
			return true;
		default:
			return false;
	}
}

void query_finish(query *what, int count, char *const *inputs)
{
	filter_set_times(&what->filter, what->since_text, what->until_text);
	if (count < 1) {
		message_usage("no input: name a recording or a spool directory");
	}
	what->inputs = inputs;
	what->input_count = (size_t) count;
}

static void note_gaps(const query *what, const gap_list *gaps, profile *into)
{
	char *text = gaps_describe(gaps, &what->filter);
	if (text) {
		into->summary.evicted = profile_add_string(into, text);
		if (!what->quiet && !(what->shows_evicted && into->summary.last_time)) {
			message_warning("%s", text);
		}
	}
	free(text);
}

bool query_read(const query *what, profile *into, const profile_visitor *visitor)
{
	catalog found = {.quiet = what->quiet, .progress = !what->quiet};
	bool readable = catalog_scan(&found, what->inputs, what->input_count);
	if (readable && !found.segments.count) {
		if (!found.damaged || what->quiet) {
			message_error("there are no recordings (*" SONDE_FILE_SUFFIX ") in '%s'%s; 'sonde doctor' can say why",
				what->inputs[0], what->input_count > 1 ? " or the other inputs" : "");
		}
		readable = false;
	}
	if (readable) {
		into->summary.damaged += found.damaged;
		int flags = what->quiet ? 0 : READER_PROGRESS | READER_WARN_DAMAGE | READER_WARN_NO_MATCH;
		size_t gone = reader_read(into, &found, &what->filter, visitor, flags);
		if (gone && !what->quiet) {
			message_warning("%zu of %zu segments were deleted during the read", gone, found.segments.count);
		}
	}
	note_gaps(what, &found.gaps, into);
	catalog_free(&found);
	return readable;
}
