#include "read/selection.h"

#include <string.h>

#include "store/folding.h"
#include "util/message.h"

enum {
	JUDGED = 1,
	FOCUSED = 2,
	IGNORED = 4,
	HIDDEN = 8,
	ACCEPTED = 16,
	ACCEPTED_BUT_FOR_KIND = 32,
};

static void add_rules(selection *s, const filter_list *patterns, const char *option, uint8_t mark)
{
	for (size_t i = 0; i < patterns->count; i++) {
		const char *text = patterns->items[i];
		ARRAY_PUSH(s->rules, (selection_rule){option, text, pattern_new(option, text), mark, false});
	}
}

void selection_init(selection *s, profile *p, const filter *only)
{
	*s = (selection){.profile = p};
	if (only) {
		s->filter = *only;
		s->judges_requests = filter_judges_requests(only);
	}
	for (size_t i = 0; i < s->filter.labels.count; i++) {
		const char *text = s->filter.labels.items[i];
		size_t length = strcspn(text, "=");
		profile_label label = {profile_add_bytes(p, text, length), 0};
		label.value = text[length] ? profile_add_string(p, text + length + 1) : 0;
		ARRAY_PUSH(s->labels, label);
	}
	add_rules(s, &s->filter.focus, "--focus", FOCUSED);
	add_rules(s, &s->filter.ignore, "--ignore", IGNORED);
	add_rules(s, &s->filter.hide, "--hide", HIDDEN);
}

void selection_free(selection *s)
{
	for (size_t i = 0; i < s->rules.count; i++) {
		pattern_free(s->rules.items[i].pattern);
	}
	ARRAY_FREE(s->labels);
	ARRAY_FREE(s->rules);
	ARRAY_FREE(s->label_verdicts);
	ARRAY_FREE(s->function_marks);
	ARRAY_FREE(s->stack_verdicts);
}

void selection_merge(selection *into, const selection *from, const profile_ids *ids)
{
	time_span_merge(&into->seen, from->seen);
	into->passed_time |= from->passed_time;
	into->passed_request |= from->passed_request;
	into->passed_labels |= from->passed_labels;
	into->tried_stack |= from->tried_stack;
	into->passed_stack |= from->passed_stack;
	for (size_t i = 0; i < into->rules.count; i++) {
		into->rules.items[i].matched |= from->rules.items[i].matched;
	}
	for (labels_id id = 0; id < from->label_verdicts.count; id++) {
		*ARRAY_AT(into->label_verdicts, ids->labels[id]) |= from->label_verdicts.items[id];
	}
}

static bool has_a_wanted_value(const selection *s, labels_id labels, string_id key)
{
	const profile *p = s->profile;
	string_id value = profile_label_value(p, labels, profile_string(p, key));
	bool is_endpoint = strcmp(profile_string(p, key), "endpoint") == 0;
	ARRAY_EACH (wanted, s->labels) {
		if (wanted->key == key &&
			(is_endpoint ? folding_matches(profile_string(p, wanted->value), profile_string(p, value))
						 : wanted->value == value)) {
			return true;
		}
	}
	return false;
}

bool selection_judge_labels(selection *s, labels_id labels, const profile_segment *segment, bool of_request)
{
	labels = profile_add_host(s->profile, labels, segment);
	uint8_t *verdict = ARRAY_AT(s->label_verdicts, labels);
	if (!*verdict) {
		*verdict = JUDGED | ACCEPTED | ACCEPTED_BUT_FOR_KIND;
		ARRAY_EACH (label, s->labels) {
			const char *key = profile_string(s->profile, label->key);
			bool is_kind = strcmp(key, LABEL_OPERATION_KIND) == 0 || strcmp(key, LABEL_IO_KIND) == 0;
			if (!has_a_wanted_value(s, labels, label->key)) {
				*verdict &= is_kind ? JUDGED | ACCEPTED_BUT_FOR_KIND : JUDGED;
			}
		}
		s->passed_labels |= *verdict & ACCEPTED;
	}
	return *verdict & (of_request ? ACCEPTED_BUT_FOR_KIND : ACCEPTED);
}

static uint8_t marks_of(selection *s, function_id function)
{
	uint8_t *marks = ARRAY_AT(s->function_marks, function);
	if (!*marks) {
		*marks = JUDGED;
		for (size_t i = 0; i < s->rules.count; i++) {
			selection_rule *rule = &s->rules.items[i];
			if (pattern_matches(rule->pattern, s->profile, function)) {
				rule->matched = true;
				*marks |= rule->mark;
			}
		}
	}
	return *marks;
}

static selection_verdict judge_stack(selection *s, stack_id stack)
{
	profile *p = s->profile;
	(void) ARRAY_AT(s->stack_verdicts, stack);
	selection_verdict *verdicts = s->stack_verdicts.items;
	stack_id pending[SONDE_DEPTH_MAX];
	size_t count = 0;
	for (; stack && !verdicts[stack].marks; stack = profile_stack_parent(p, stack)) {
		pending[count++] = stack;
	}
	selection_verdict verdict = verdicts[stack];
	while (count) {
		stack = pending[--count];
		uint8_t marks = marks_of(s, profile_stack_leaf(p, stack)->function);
		verdict.marks |= marks;
		if (!(verdict.marks & HIDDEN)) {
			verdict.shown = stack;
		} else if (!(marks & HIDDEN)) {
			verdict.shown = profile_add_stack(p, verdict.shown, p->stacks.items[stack].frame);
		}
		verdicts[stack] = verdict;
	}
	return verdict;
}

stack_id selection_judge_stack(selection *s, stack_id stack)
{
	s->tried_stack = true;
	selection_verdict verdict = judge_stack(s, stack);
	if ((verdict.marks & IGNORED) || (s->filter.focus.count && !(verdict.marks & FOCUSED))) {
		return 0;
	}
	s->passed_stack = true;
	return verdict.shown ? verdict.shown
						 : profile_add_stack(s->profile, 0, profile_add_marker(s->profile, PROFILE_MARKER_HIDDEN));
}

/* Names a few values that the first key does have, since the usual cause is a slip in typing one. */
static void warn_of_labels(const selection *s)
{
	const profile *p = s->profile;
	buffer text = {0};
	for (size_t i = 0; i < s->filter.labels.count; i++) {
		buffer_printf(&text, " --label '%s'", s->filter.labels.items[i]);
	}
	const char *key = profile_string(p, s->labels.items[0].key);
	map named = {0};
	for (labels_id id = 0; id < s->label_verdicts.count && named.count < 5; id++) {
		string_id value = s->label_verdicts.items[id] ? profile_label_value(p, id, key) : 0;
		if (value && !(*map_at(&named, value))++) {
			if (named.count == 1) {
				buffer_printf(&text, "; '%s' has values such as", key);
			}
			buffer_printf(&text, "%s '%s'", named.count > 1 ? "," : "", profile_string(p, value));
		}
	}
	if (!named.count) {
		buffer_printf(&text, "; there is no label '%s'", key);
	}
	message_warning("nothing matches%s", buffer_text(&text));
	map_free(&named);
	buffer_free(&text);
}

static void warn_of_patterns(const selection *s)
{
	bool focus_matched = !s->filter.focus.count;
	for (size_t i = 0; i < s->rules.count; i++) {
		const selection_rule *rule = &s->rules.items[i];
		focus_matched |= rule->matched && rule->mark == FOCUSED;
		if (!rule->matched) {
			message_warning("nothing matches %s '%s': no frame has such a name", rule->option, rule->text);
		}
	}
	if (!s->passed_stack && focus_matched) {
		message_warning("nothing matches: --ignore drops every sample");
	}
}

static void warn_of_requests(const filter *only)
{
	if (!only->faster_than && !only->statuses.count && !only->request_text) {
		message_warning(
			"nothing matches --slower-than: no request took longer than %s", units_duration(only->slower_than).text);
		return;
	}
	char *options = filter_describe_requests(only);
	message_warning("nothing matches %s: there is no such request", options);
	free(options);
}

void selection_warn_of_no_match(const selection *s)
{
	if (!s->seen.last) {
		return;
	}
	if (!s->passed_time) {
		message_warning("nothing matches %s: the data is from %s to %s",
			!s->filter.until      ? "--since"
				: s->filter.since ? "--since and --until"
								  : "--until",
			units_time(s->seen.first).text, units_time(s->seen.last).text);
	} else if (!s->passed_request) {
		warn_of_requests(&s->filter);
	} else if (s->labels.count && !s->passed_labels) {
		warn_of_labels(s);
	} else if (s->tried_stack) {
		warn_of_patterns(s);
	}
}
