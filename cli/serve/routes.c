#include "serve/routes.h"

#include <string.h>

#include "serve/clients.h"
#include "serve/metrics_scrapes.h"
#include "serve/reply.h"

/* Each name has a space on both sides. None of these options names a file. */
#define FILTERS " since until label status slower-than faster-than request focus ignore hide type "
#define FLAGS " details each tail "

typedef struct {
	const char *path;
	/* Either the server answers at once, and must never take long over it… */
	enum MHD_Result (*reply)(const serve_config *config, struct MHD_Connection *to);
	/* …or a child does, which gets the parameters as options. */
	const char *answer, *parameters;
	job_lane lane;
	int64_t keep;
} route;

static enum MHD_Result reply_home(const serve_config *config, struct MHD_Connection *to)
{
	return reply_viewer(to, MHD_HTTP_OK);
}

static const route routes[] = {
	{"/", .reply = reply_home},
	{"/api/report", .answer = "report", FILTERS "by rows function details "},
	{"/api/diff", .answer = "diff", FILTERS "before after each tail noise rows "},
	{"/api/view", .answer = "view", FILTERS "before after format zone "},
	{"/api/deploy", .answer = "deploy", " service env from to ", .keep = 5 * NS_PER_SECOND},
	{"/api/outline", .answer = "outline", " ", LANE_LIGHT, NS_PER_SECOND},
	{"/api/running", .answer = "running", FILTERS, LANE_LIGHT, NS_PER_SECOND / 2},
	{"/metrics", .answer = "metrics", " ", .lane = LANE_NONE},
};

typedef struct {
	const route *to;
	word_list options;
	bool compares, wants_page;
	char *fault; /* of the first parameter that is wrong */
} question;

static bool is_among(const char *name, const char *names)
{
	char *word = memory_printf(" %s ", name);
	bool found = !strchr(name, ' ') && strstr(names, word);
	free(word);
	return found;
}

/* The name and the value are one word, so no value can become an option or an input. */
static void take_value(question *asked, const char *name, const char *value)
{
	if (!is_among(name, asked->to->parameters)) {
		asked->fault = memory_printf("unknown parameter '%s'; %s takes:%s", name, asked->to->path,
			asked->to->parameters[1] ? asked->to->parameters : " none ");
		asked->fault[strlen(asked->fault) - 1] = '\0';
	} else if (strcmp(name, "format") == 0) {
		asked->wants_page = strcmp(value, "html") == 0;
		if (!asked->wants_page && strcmp(value, "json") != 0) {
			asked->fault = memory_printf("format takes html or json, not '%s'", value);
		}
	} else if (!is_among(name, FLAGS)) {
		asked->compares |= is_among(name, " before after ");
		ARRAY_PUSH(asked->options, memory_printf("--%s=%s", name, value));
	} else if (!*value || is_among(value, " 1 true yes on ")) {
		ARRAY_PUSH(asked->options, memory_printf("--%s", name));
	} else if (!is_among(value, " 0 false no off ")) {
		asked->fault = memory_printf("%s takes 1 or 0, not '%s'", name, value);
	}
}

static enum MHD_Result take_parameter(
	void *context, enum MHD_ValueKind kind, const char *name, size_t name_length, const char *value, size_t length)
{
	question *asked = context;
	if (strlen(name) != name_length || (value && strlen(value) != length)) {
		asked->fault = memory_strdup("a parameter cannot hold %00");
	} else if (*name || value) {
		take_value(asked, name, value ? value : "");
	}
	return asked->fault ? MHD_NO : MHD_YES;
}

word_list routes_words(const serve_config *config, const char *answer, word_list options)
{
	word_list words = {0};
	ARRAY_PUSH(words, memory_strdup("serve"));
	ARRAY_PUSH(words, memory_printf(ROUTES_ANSWER_OPTION "%s", answer));
	ARRAY_MOVE(words, options);
	if (config->page.source && is_among(answer, " view page outline ")) {
		ARRAY_PUSH(words, memory_strdup("--source"));
	}
	for (size_t i = 0; i < config->page.path_maps.count && is_among(answer, " view page "); i++) {
		ARRAY_PUSH(words, memory_printf("--map=%s", config->page.path_maps.items[i]));
	}
	ARRAY_PUSH(words, memory_strdup("--"));
	for (size_t i = 0; i < config->input_count; i++) {
		ARRAY_PUSH(words, memory_strdup(config->inputs[i]));
	}
	return words;
}

static job *ask(const serve_config *config, question *asked)
{
	static const char *const views[2][2] = {{"view", "page"}, {"diff-view", "diff-page"}};
	const route *to = asked->to;
	const char *answer = strcmp(to->answer, "view") == 0 ? views[asked->compares][asked->wants_page] : to->answer;
	word_list words = routes_words(config, answer, asked->options);
	asked->options = (word_list){0};
	return to->lane == LANE_NONE ? metrics_scrapes_ask(words) : jobs_ask(words, to->lane, to->keep);
}

static enum MHD_Result answer_by_child(const serve_config *config, struct MHD_Connection *connection, const route *to)
{
	client *asker = client_of(connection);
	question asked = {.to = to};
	MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, take_parameter, &asked);
	bool first = !asker->awaited;
	if (first && !asked.fault) {
		asker->awaited = ask(config, &asked);
	}
	enum MHD_Result result = MHD_YES;
	if (asked.fault) {
		result = reply_error(connection, MHD_HTTP_BAD_REQUEST, "%s", asked.fault);
	} else if (asker->awaited->status) {
		result = reply_job(connection, asker->awaited, asked.wants_page);
	} else if (first) {
		client_suspend(asker);
	} else {
		result = MHD_NO; /* it has gone */
	}
	spawn_free_words(&asked.options);
	free(asked.fault);
	return result;
}

static const route *find_route(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(routes); i++) {
		if (strcmp(routes[i].path, path) == 0) {
			return &routes[i];
		}
	}
	return NULL;
}

enum MHD_Result routes_answer(const serve_config *config, struct MHD_Connection *connection, const char *path)
{
	const route *to = find_route(path);
	if (!to) {
		return reply_error(connection, MHD_HTTP_NOT_FOUND,
			"There is nothing at this path. Behind a proxy, the proxy must take its own prefix off.");
	}
	return to->reply ? to->reply(config, connection) : answer_by_child(config, connection, to);
}
