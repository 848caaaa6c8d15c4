#include "ship/agent.h"

#include <string.h>

#include "ship/backends/credentials.h"
#include "commands/command.h"
#include "read/query.h"
#include "util/message.h"
#include "util/parallel.h"
#include "util/text.h"

#define HOUR (3600 * NS_PER_SECOND)
#define YEAR (HOUR * 24 * 365)

enum {
	OPTION_ONCE = 256,
	OPTION_SHOW,
	OPTION_SETTING, /* plus the setting's id */
};

/* A bare number is seconds. */
static int64_t duration_of(const settings *from, setting_id id, int64_t otherwise, int64_t least, int64_t most)
{
	setting value = settings_get(from, id);
	if (!value.text) {
		return otherwise;
	}
	char *text = memory_printf("%s%s", value.text, value.text[strspn(value.text, "0123456789.")] ? "" : "s");
	int64_t duration;
	if (!units_parse_duration(text, &duration) || duration < least || duration > most) {
		message_usage("%s takes seconds from %g to %.0f, or a duration such as 90s or 5m, not '%s'", value.source,
			(double) least / NS_PER_SECOND, (double) most / NS_PER_SECOND, value.text);
	}
	free(text);
	return duration;
}

static int64_t integer_of(setting value, int64_t otherwise, int64_t least, int64_t most)
{
	return value.text ? options_integer(value.source, value.text, least, most) : otherwise;
}

static void read_settings(agent_config *config, const settings *given)
{
	buffer problem = {0};
	if (!destination_resolve(&config->to, given, &problem)) {
		message_usage("%s", buffer_text(&problem));
	}
	const backend *kind = config->to.backend;
	setting otlp_timeout = kind->opentelemetry ? settings_otlp_variable("TIMEOUT") : (setting){0};
	int64_t timeout = integer_of(otlp_timeout, 10000, 0, HOUR / NS_PER_MS) * NS_PER_MS;
	config->timeout = duration_of(given, SETTING_TIMEOUT, timeout ? timeout : HOUR, NS_PER_MS, HOUR);
	config->interval = duration_of(given, SETTING_INTERVAL, 60 * NS_PER_SECOND, 50 * NS_PER_MS, 24 * HOUR);
	config->retry_for = duration_of(given, SETTING_RETRY_FOR, 15 * NS_PER_SECOND, 0, YEAR);
	config->max_age = duration_of(given, SETTING_MAX_AGE, kind->max_age, 0, YEAR);
	config->max_label_values = (size_t) integer_of(settings_get(given, SETTING_MAX_LABEL_VALUES), 200, 1, 1000000);
	config->max_detail = (size_t) integer_of(settings_get(given, SETTING_MAX_DETAIL), 50000, 0, 100000000);
	config->details = settings_flag(settings_get(given, SETTING_DETAILS), false);
	if (!config->once && config->max_age && config->interval > config->max_age / 2) {
		message_usage("data would age out before it is sent: the interval must be at most half of --max-age (%s)",
			units_duration(config->max_age).text);
	}
}

static void show_line(const char *name, const char *value)
{
	printf("%-15s", name);
	text_print(stdout, value);
	putchar('\n');
}

static int show(const agent_config *config)
{
	buffer text = {0};
	credentials sent;
	if (!credentials_load(&sent, &config->to, &text)) {
		message_die("%s", buffer_text(&text));
	}
	char *state = destination_state_directory(&config->to, config->spool);
	destination_describe(&config->to, &text);
	show_line("to", buffer_text(&text));
	show_line("spool", config->spool);
	show_line("state", state);
	show_line("interval", units_duration(config->interval).text);
	show_line("timeout", units_duration(config->timeout).text);
	show_line("max age", config->max_age ? units_duration(config->max_age).text : "none");
	show_line("details", config->details ? "on" : "off");
	show_line("authorities", config->to.ca_file.text ? config->to.ca_file.text : "the system's");
	buffer_truncate(&text, 0);
	buffer_add_text(&text, sent.user ? "Authorization" : "");
	for (size_t i = 0; i < sent.headers.count; i++) {
		const char *header = sent.headers.items[i];
		buffer_printf(&text, "%s%.*s", text.length ? ", " : "", (int) strcspn(header, ":"), header);
	}
	show_line("headers", text.length ? text.data : "none");
	credentials_free(&sent);
	buffer_free(&text);
	free(state);
	return STATUS_OK;
}

/* These would pass for abbreviations of the options that name files, and a message would then quote the secret. */
static void refuse_secret_options(int argc, char **argv)
{
	static const char *const secrets[][2] = {{"password", "PASSWORD"}, {"token", "TOKEN"}, {"headers", "HEADERS"}};
	for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
		size_t length = strcspn(argv[i], "=");
		for (size_t k = 0; length > strlen("--he") && k < COUNT_OF(secrets); k++) {
			if (text_starts_with(argv[i], "--") && strncmp(argv[i] + 2, secrets[k][0], length - 2) == 0) {
				message_usage("secrets are not taken as arguments, which every user can read; "
							  "set SONDE_AGENT_%s or use --%s-file",
					secrets[k][1], secrets[k][0]);
			}
		}
	}
}

static int run(int argc, char **argv)
{
	parallel_set_threads(1); /* it runs beside the application */
	static const struct option others[] = {
		{"once", no_argument, NULL, OPTION_ONCE}, {"show", no_argument, NULL, OPTION_SHOW}, QUERY_FILTER_OPTIONS, {0}};
	struct option words[SETTING_COUNT + COUNT_OF(others)];
	for (int id = 0; id < SETTING_COUNT; id++) {
		int argument = id == SETTING_TRACE_IDS || id == SETTING_DETAILS ? no_argument : required_argument;
		words[id] = (struct option){settings_option(id), argument, NULL, OPTION_SETTING + id};
	}
	memcpy(words + SETTING_COUNT, others, sizeof(others));
	refuse_secret_options(argc, argv);

	agent_config config = {0};
	settings given = {0};
	query what = {0};
	bool only_show = false;
	for (int option; (option = options_next(argc, argv, "", words)) != -1;) {
		if (option == OPTION_ONCE) {
			config.once = true;
		} else if (option == OPTION_SHOW) {
			only_show = true;
		} else if (!query_option(&what, option, optarg)) {
			given.given[option - OPTION_SETTING] = optarg ? optarg : "1";
		}
	}
	read_settings(&config, &given);
	const char *spool = optind < argc ? argv[optind] : settings_variable("SONDE_DIR").text;
	if (!spool || !*spool || strcmp(spool, "-") == 0 || argc - optind > 1) {
		message_usage("name one spool directory: the one in sonde.dir");
	}
	config.spool = memory_strdup(spool);
	query_finish(&what, 1, &config.spool);
	config.filter = what.filter;

	int status = only_show ? show(&config) : agent_run(&config);
	destination_free(&config.to);
	free(config.spool);
	return status;
}

const command command_agent = {
	.name = "agent",
	.summary = "Ship a host's recordings to Pyroscope, Datadog or OpenTelemetry",
	.help = "Usage: sonde agent --to BACKEND [--url URL] [--interval SECONDS] [--once] DIR\n"
			"\n"
			"Follows the spool DIR (by default $SONDE_DIR), merges the workers of each\n"
			"service, and ships the result. The recordings stay where they are.\n"
			"\n"
			"  --to BACKEND            pyroscope, datadog or otlp (experimental)\n"
			"  --url URL               http://, https:// or unix://; by default from the DD_\n"
			"                          or OTEL_ variables, or else the usual port on this host\n"
			"  --interval SECONDS      Between batches (60)\n"
			"  --once                  Send what is there, and end\n"
			"  --show                  Print the settings in effect, and send nothing\n"
			"  --details               Add statements, hosts and directories as leaf frames,\n"
			"                          and name templates, hooks and patterns\n"
			"  --state DIR             Where to note what was sent (inside the spool)\n"
			"  --timeout SECONDS       For one request (10)\n"
			"  --retry-for SECONDS     With --once, how long to try in vain (15)\n"
			"  --max-age SECONDS       Send nothing older; 0 for no limit (Pyroscope: 55m)\n"
			"  --max-detail N          Samples a service and interval that keep their span,\n"
			"                          thread and time (50000)\n"
			"  --max-label-values N    Pyroscope: distinct values of a label (200)\n"
			"  --trace-ids             Pyroscope 2.1 and later: send trace ids too\n"
			"\n"
			"Access:\n"
			"  --user NAME             Basic authentication, with one of the next two\n"
			"  --password-file FILE    Or set SONDE_AGENT_PASSWORD\n"
			"  --token-file FILE       A bearer token; or set SONDE_AGENT_TOKEN\n"
			"  --headers-file FILE     Lines of 'Name: value'; or set SONDE_AGENT_HEADERS\n"
			"  --tenant NAME           Sent as X-Scope-OrgID\n"
			"  --ca-file FILE          The certificate authorities to trust, in PEM\n"
			"  --cert-file FILE        A client certificate\n"
			"  --key-file FILE         Its key\n"
			"\n"
			"All of these but --once and --show can be variables: --ca-file is\n"
			"SONDE_AGENT_CA_FILE.\n"
			"\n" QUERY_FILTER_HELP,
	.run = run,
};
