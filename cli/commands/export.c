#include <strings.h>
#include <unistd.h>

#include "commands/command.h"
#include "commands/protect.h"
#include "output/export/export_format.h"
#include "util/message.h"
#include "util/output.h"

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

static int export_to(const char *path, const export_format *format, const query *what)
{
	output file;
	if (!output_open(&file, path)) {
		return STATUS_FAILURE;
	}
	if (format->binary && isatty(fileno(file.stream))) {
		message_usage("%s is binary, so it is not written to a terminal; give -o FILE", format->name);
	}
	profile *p = profile_new();
	bool written = format->write(p, what, file.stream);
	if (written && !format->all_types && !p->summary.totals[what->type]) {
		bool has_other_types = false;
		for (profile_type type = 0; type < TYPE_COUNT; type++) {
			has_other_types |= p->summary.totals[type] != 0;
		}
		/* Else the reader has named the filter that left nothing. */
		if (has_other_types || !filter_is_set(&what->filter)) {
			message_warning("there are no samples of type %s%s", type_name(what->type),
				filter_is_set(&what->filter) ? " that match the filters" : "");
		}
	}
	profile_free(p);
	if (!written) {
		output_discard(&file);
		return STATUS_FAILURE;
	}
	return output_commit(&file) ? STATUS_OK : STATUS_FAILURE;
}

static int run(int argc, char **argv)
{
	static const struct option words[] = {
		{"format", required_argument, NULL, 'f'},
		{"output", required_argument, NULL, 'o'},
		QUERY_OPTIONS,
		{0},
	};
	query what = {0};
	const char *name = NULL, *path = NULL;
	for (int option; (option = options_next(argc, argv, "f:o:t:", words)) != -1;) {
		if (option == 'f') {
			name = optarg;
		} else if (option == 'o') {
			path = optarg;
		} else {
			query_option(&what, option, optarg);
		}
	}
	const export_format *format = find_format(name);
	query_finish(&what, argc - optind, argv + optind);
	protect_recordings(&what, path);
	return export_to(path, format, &what);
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
			"  -o, --output FILE       Instead of standard output\n" QUERY_TYPE_HELP "\n" QUERY_FILTER_HELP,
	.run = run,
};
