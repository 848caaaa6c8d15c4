#include "analysis/finders/search.h"

#include <string.h>

#include "store/owner.h"
#include "store/site.h"
#include "util/text.h"

#define BRIEF_WIDTH 72

search search_new(const analysis *a, const catalog *from, const filter *only)
{
	search s = {a, a->p, from, only, .own.p = a->p};
	for (size_t i = 0; i < a->requests->endpoints.count; i++) {
		const endpoint *each = &a->requests->endpoints.items[i];
		if (each->served || !each->hosts) {
			*map_at(&s.endpoints, each->name) = i + 1;
			s.requests += each->count;
			sum_add(&s.duration, each->duration);
		}
	}
	return s;
}

void search_free(search *s)
{
	own_code_free(&s->own);
	map_free(&s->endpoints);
}

const endpoint *search_endpoint(const search *s, string_id name)
{
	uint64_t place = map_get(&s->endpoints, name);
	return place ? &s->a->requests->endpoints.items[place - 1] : NULL;
}

string_id search_endpoint_name(const search *s, labels_id labels)
{
	return profile_label_value(s->p, labels, "endpoint");
}

double search_share(const search *s, int64_t time)
{
	return MIN((double) time / (double) MAX(s->duration, 1), 1);
}

void search_add(search *s, finding added)
{
	string_id file = site_function(s->p, added.site)->file;
	added.owner = file ? owner_of(s->p, file) : 0;
	added.weight = added.weight > 0 ? added.weight : search_share(s, added.time);
	ARRAY_PUSH(s->found.all, added);
}

char *search_name(const search *s, string_id name)
{
	const char *text = profile_shown(s->p, name);
	return memory_printf(strpbrk(text, "/.:(") ? "%s" : "'%s'", text);
}

char *search_per(const search *s, const endpoint *of)
{
	const char *each = of->served ? "per request to" : "per run of";
	char *name = search_name(s, of->name), *words = memory_printf("%s %s", of->count > 1 ? each : "in", name);
	free(name);
	return words;
}

char *search_command(const char *words, const char *value)
{
	buffer command = {0};
	buffer_printf(&command, "%s ", words);
	text_add_shell_word(&command, value);
	return command.data;
}

char *search_endpoint_command(const search *s, const char *words, string_id name)
{
	char *option = memory_printf("%s --label", words),
		 *label = memory_printf("endpoint=%s", profile_string(s->p, name));
	char *command = search_command(option, label);
	free(option);
	free(label);
	return command;
}

char *search_brief(const char *name)
{
	buffer brief = {0};
	buffer_extend(&brief, 0);
	text_add_statement(&brief, name, BRIEF_WIDTH);
	return brief.data;
}
