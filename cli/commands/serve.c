#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/answers.h"
#include "commands/command.h"
#include "read/catalog.h"
#include "serve/address.h"
#include "serve/routes.h"
#include "serve/server.h"
#include "util/message.h"
#include "util/options.h"
#include "util/text.h"

static void parse_options(serve_config *config, int argc, char **argv)
{
	static const struct option words[] = {
		{"listen", required_argument, NULL, 'l'},
		{"token-file", required_argument, NULL, 'k'},
		{"host", required_argument, NULL, 'H'},
		{"source", no_argument, NULL, 's'},
		{"map", required_argument, NULL, 'm'},
		{"no-archive", no_argument, NULL, 'A'},
		{0},
	};
	for (int option; (option = options_next(argc, argv, "", words)) != -1;) {
		switch (option) {
			case 'l':
				config->listen = optarg;
				break;
			case 'k':
				config->token_file = optarg;
				break;
			case 'H':
				if (!*optarg || strpbrk(optarg, "/*, ")) {
					message_usage("--host takes one name, such as sonde.example.com, not '%s'", optarg);
				}
				filter_list_add(&config->hosts, "--host", optarg);
				break;
			case 's':
				config->page.source = true;
				break;
			case 'm':
				page_add_path_map(&config->page, "--map", optarg);
				break;
			default:
				config->archives = false;
		}
	}
	if (config->page.path_maps.count && !config->page.source) {
		message_usage("--map needs --source");
	}
	if (optind == argc) {
		message_usage("no input: name a spool directory or a recording");
	}
	config->inputs = argv + optind;
	config->input_count = (size_t) (argc - optind);
}

static bool check_input(const char *path)
{
	struct stat status;
	bool found = stat(path, &status) == 0;
	bool is_stream = strcmp(path, "-") == 0 || (found && !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode));
	if (is_stream || text_starts_with(path, "/dev/std") || text_starts_with(path, "/dev/fd/")) {
		message_usage(
			"every request reads the input anew, so it cannot be standard input or a pipe; save it to a file");
	}
	if (!found && errno == ENOENT && *path && !text_ends_with(path, SONDE_FILE_SUFFIX)) {
		message_note("waiting for '%s', which does not exist yet", path);
		return true;
	}
	if (!found || access(path, R_OK) != 0) {
		message_error("cannot read '%s': %s", path, strerror(errno));
		return false;
	}
	if (S_ISDIR(status.st_mode)) {
		return true;
	}
	catalog file = {0};
	bool usable = catalog_scan(&file, (char *const[]){(char *) path}, 1) && file.segments.count;
	catalog_free(&file);
	return usable;
}

static int serve_main(int argc, char **argv)
{
	if (argc > 1 && text_starts_with(argv[1], ROUTES_ANSWER_OPTION)) {
		return answers_run(argv[1] + strlen(ROUTES_ANSWER_OPTION), argc - 1, argv + 1);
	}
	serve_config config = {.listen = ADDRESS_DEFAULT, .archives = true};
	parse_options(&config, argc, argv);
	for (size_t i = 0; i < config.input_count; i++) {
		if (!check_input(config.inputs[i])) {
			return STATUS_FAILURE;
		}
	}
	return server_run(&config) ? STATUS_OK : STATUS_FAILURE;
}

const command command_serve = {
	.name = "serve",
	.summary = "Serve the viewer live, with an API and metrics for Prometheus",
	.help = "Usage: sonde serve [OPTION...] DIR...\n"
			"Serves spool directories with their history, or recordings, to a browser, and\n"
			"prints a link that logs in. It follows the present, marks deploys and says what\n"
			"they made slower. It also archives each directory where it may write.\n"
			"\n"
			"  --listen HOST:PORT      Where (" ADDRESS_DEFAULT "); port 0 picks a free one\n"
			"  --token-file FILE       The token that every request needs. The file is made\n"
			"                          if it is missing. Without it, each start has a new one\n"
			"  --host NAME             Also answer to this name, such as a proxy's\n"
			"  --source                Show the sampled lines of source\n"
			"  --map FROM=TO           Find source recorded under FROM under TO instead\n"
			"  --no-archive            Do not run 'sonde archive'\n",
	.run = serve_main,
};
