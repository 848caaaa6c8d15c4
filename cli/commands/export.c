#include <strings.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/protect.h"
#include "output/export/export_format.h"
#include "util/message.h"
#include "util/output.h"

enum {
	OPTION_DETAILS = 256,
};

static const export_format *const formats[] = {
#define FORMAT(name) &export_format_##name,
#include "output/export/formats.def"
#undef FORMAT
};

/* `name` is NULL if none was given. */
static const export_format *find_format(const char *name)
{
	for (size_t i = 0; name && i < COUNT_OF(formats); i++) {
		if (strcasecmp(formats[i]->name, name) == 0) {
			return formats[i];
		}
	}
	static const char names[] = ""
#define FORMAT(name) ", " #name
#include "output/export/formats.def"
#undef FORMAT
		;
	if (!name) {
		message_usage("no format: give -f with one of %s", names + 2);
	}
	message_usage("unknown format '%s'; it can be one of %s", name, names + 2);
}

static int export_to(const char *path, const export_format *format, query *what, bool details)
{
	if (format->only_time && !type_is_time(what->type)) {
		message_usage("a %s shows time, so its type is wall, cpu or wait; export %s in another format", format->name,
			types[what->type].name);
	}
	output file;
	if (!output_open(&file, path)) {
		return STATUS_FAILURE;
	}
	if (format->binary && isatty(fileno(file.stream))) {
		message_usage("%s is binary, so it is not written to a terminal; give -o FILE", format->name);
	}
	aggregate *data =
		query_read(what, &(aggregate_shape){.keeps = format->keeps | (details ? KEEP_DETAILS | KEEP_NAMES : 0)});
	if (!data) {
		output_discard(&file);
		return STATUS_FAILURE;
	}
	const profile *p = data->p;
	if (!format->all_types && !profile_total(p, what->type)) {
		bool has_other_types = false;
		for (profile_type type = 0; type < TYPE_COUNT; type++) {
			has_other_types |= profile_total(p, type) != 0;
		}
		/* Else the reader has named the filter that left nothing. */
		if (has_other_types || !filter_is_set(&what->filter)) {
			message_warning("there are no samples of type %s%s", types[what->type].name,
				filter_is_set(&what->filter) ? " that match the filters" : "");
		}
	}
	format->write(data, what, file.stream);
	aggregate_free(data);
	return output_commit(&file) ? STATUS_OK : STATUS_FAILURE;
}

static int run(int argc, char **argv)
{
	static const struct option words[] = {
		{"format", required_argument, NULL, 'f'},
		{"output", required_argument, NULL, 'o'},
		{"details", no_argument, NULL, OPTION_DETAILS},
		QUERY_OPTIONS,
		{0},
	};
	query what = {0};
	const char *name = NULL, *path = NULL;
	bool details = false;
	for (int option; (option = options_next(argc, argv, "f:o:t:", words)) != -1;) {
		if (option == 'f') {
			name = optarg;
		} else if (option == 'o') {
			path = optarg;
		} else if (option == OPTION_DETAILS) {
			details = true;
		} else {
			query_option(&what, option, optarg);
		}
	}
	const export_format *format = find_format(name);
	query_finish(&what, argc - optind, argv + optind);
	protect_recordings(&what, path);
	int status = export_to(path, format, &what, details);
	query_free(&what);
	return status;
}

const command command_export = {
	.name = "export",
	.summary = "Convert recordings for another tool",
	.help = "Usage: sonde export -f FORMAT [-t TYPE] [-o FILE] [FILTER...] INPUT...\n"
			"\n"
			"Converts recordings or spool directories for another tool.\n"
			"\n"
			"  -f, --format FORMAT     pprof       every type, for 'go tool pprof'\n"
			"                          folded      one line a stack, for flame graph scripts\n"
			"                          speedscope  for speedscope\n"
			"                          trace       a timeline, for Perfetto and Chrome\n"
			"                          callgrind   for KCachegrind and callgrind_annotate\n"
			"                          otlp        OpenTelemetry profiles (experimental)\n"
			"  -o, --output FILE       Instead of standard output\n"
			"  --details               Add statements, hosts and directories as leaf frames,\n"
			"                          and name templates, hooks and patterns\n" QUERY_HELP,
	.run = run,
};
