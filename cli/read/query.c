#include "read/query.h"

#include <string.h>

#include "util/message.h"
#include "util/parallel.h"
#include "util/text.h"

#define INPUTS_SHOWN 4

bool query_option(query *what, int option, const char *value)
{
	switch (option) {
		case 't':
			if (!type_parse(value, &what->type)) {
				message_usage("unknown type '%s'; it can be one of:" TYPE_NAMES, value);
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
		case QUERY_FASTER_THAN:
			what->filter.faster_than = MAX(options_duration("--faster-than", value), 1); /* 0 would mean no bound */
			return true;
		case QUERY_STATUS:
			filter_add_status(&what->filter, "--status", value);
			return true;
		case QUERY_REQUEST:
			filter_set_request(&what->filter, "--request", value);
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
		case QUERY_THREADS:
			parallel_set_threads((size_t) options_integer("--threads", value, 1, PARALLEL_THREADS_MAX));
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

static bool open_inputs(query *what)
{
	const filter *only = &what->filter;
	what->files =
		(catalog){.progress = true, .dated = only->since || only->until, .with_history = true, .quick = what->quick};
	what->files.glance = what->quick ? only : NULL;
	if (!catalog_scan(&what->files, what->inputs, what->input_count)) {
		return false;
	}
	size_t histories = 0;
	ARRAY_EACH (each, what->files.histories) {
		histories += !(*each)->problem && (*each)->extent.last;
	}
	for (size_t i = 0; !histories && !what->files.segments.count && i < what->files.histories.count; i++) {
		const history *each = what->files.histories.items[i];
		if (each->problem) {
			message_error("cannot use the history in '%s': %s", each->directory, each->problem);
			return false;
		}
	}
	if (!what->files.segments.count && !histories && !what->files.damaged) {
		message_error("there are no recordings (*" SONDE_FILE_SUFFIX ") in '%s'%s; 'sonde doctor' can say why",
			what->inputs[0], what->input_count > 1 ? " or the other inputs" : "");
	}
	ARRAY_EACH (segment, what->files.segments) {
		if ((only->since && scan_times(segment).last < only->since) ||
			(only->until && scan_times(segment).first >= only->until)) {
			segment->to = 0;
		}
	}
	return what->files.segments.count || histories;
}

aggregate *query_read(query *what, const aggregate_shape *shape)
{
	bool first = !what->files.files;
	int flags = READER_PROGRESS | READER_WARN_GONE | (first ? READER_WARN_DAMAGE | READER_WARN_NO_MATCH : 0);
	aggregate *all = !first || open_inputs(what) ? reader_aggregate(shape, &what->files, &what->filter, flags) : NULL;
	char *evicted = gaps_describe(&what->files.gaps, &what->filter);
	if (!all) {
		if (evicted) {
			message_warning("%s", evicted);
		}
		free(evicted);
		return NULL;
	}
	profile *p = all->p;
	p->summary.damaged += what->files.damaged;
	profile_add_notice(p, "evicted", evicted);
	for (size_t i = 0; first && !(what->shows_notices && p->summary.span.last) && i < p->summary.notices.count; i++) {
		const profile_notice *notice = &p->summary.notices.items[i];
		bool usual = strcmp(notice->code, NOTICE_HISTORY) == 0;
		(usual ? message_note : message_warning)("%s", profile_string(p, notice->text));
	}
	return all;
}

char *query_command(const query *what, const char *words)
{
	buffer line = {0};
	buffer_printf(&line, "sonde %s", words);
	filter_add_words(&line, &what->filter);
	for (size_t i = 0; i < MIN(what->input_count, INPUTS_SHOWN); i++) {
		const char *input = what->inputs[i];
		buffer_add_text(&line, *input == '-' && input[1] ? " ./" : " ");
		text_add_shell_word(&line, input);
	}
	buffer_add_text(&line, what->input_count > INPUTS_SHOWN ? " …" : "");
	return line.data;
}

void query_free(query *what)
{
	catalog_free(&what->files);
}
