#include "output/export/trace_event.h"

#include <inttypes.h>

#include "util/text.h"

static const char prologue[] = "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[";

void trace_event_begin(
	trace_output *out, char phase, const char *category, const char *name, uint64_t thread, int64_t time)
{
	buffer_printf(&out->text,
		"%s\n{\"ph\":\"%c\",\"cat\":\"%s\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"ts\":%" PRId64 ",\"name\":",
		out->written++ ? "," : prologue, phase, category, out->pid, thread, time);
	if (name) {
		text_add_json(&out->text, name);
	}
}

void trace_event_end(trace_output *out)
{
	buffer_add_byte(&out->text, '}');
	fwrite(out->text.data, 1, out->text.length, out->to);
	buffer_truncate(&out->text, 0);
}

void trace_event_name(trace_output *out, const char *of, uint64_t thread, const char *name)
{
	trace_event_begin(out, 'M', "__metadata", of, thread, 0);
	buffer_add_text(&out->text, ",\"args\":{\"name\":");
	text_add_json(&out->text, name);
	buffer_add_byte(&out->text, '}');
	trace_event_end(out);
}

void trace_event_finish(trace_output *out)
{
	fprintf(out->to, "%s\n]}\n", out->written ? "" : prologue);
}
