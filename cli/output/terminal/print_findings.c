#include <stdio.h>
#include <string.h>

#include "output/terminal/print.h"
#include "store/owner.h"
#include "store/site.h"
#include "util/text.h"

#define STAKE_WIDTH 10
#define CONTINUATION " \\"

static units_text stake_of(const finding *of)
{
	units_text stake = {""};
	if (of->bytes) {
		stake = units_bytes(of->bytes);
	} else if (of->time) {
		snprintf(stake.text, sizeof(stake.text), of->weight < 0.01 ? "<1%%" : "%.0f%%", 100 * of->weight);
	}
	return stake;
}

static void print_title(screen *out, const profile *p, const finding *of)
{
	units_text stake = stake_of(of);
	screen_pad(out, STAKE_WIDTH - screen_add(out, STYLE_BAD, stake.text, STAKE_WIDTH - 1));
	buffer title = {0};
	buffer_add_text(&title, finding_title(of->kind));
	if (of->owner && strcmp(profile_string(p, of->owner), OWNER_APPLICATION) != 0) {
		buffer_printf(&title, " in %s", profile_string(p, of->owner));
	}
	if (of->site) {
		buffer_printf(&title, ": %s", site_describe(p, of->site).text);
	}
	screen_add_wrapped(out, STYLE_BOLD, STAKE_WIDTH, title.data);
	buffer_free(&title);
}

static size_t shell_word_length(const char *text)
{
	size_t length = 0;
	for (bool quoted = false; text[length] && (quoted || text[length] != ' '); length++) {
		if (!quoted && text[length] == '\\' && text[length + 1]) {
			length++;
		} else {
			quoted ^= text[length] == '\'';
		}
	}
	return length;
}

/* Goes on after a backslash where it is too long, so that it can still be pasted. */
static void print_command(screen *out, const finding *of, const query *what)
{
	char *command = query_command(what, of->command);
	size_t room = out->width - STAKE_WIDTH - strlen(CONTINUATION), used = 0;
	screen_pad(out, STAKE_WIDTH);
	for (char *word = command, *next; *word; word = next) {
		char *end = word + shell_word_length(word);
		next = end + (*end != 0);
		*end = '\0';
		if (used && used + 1 + text_width(word) > room) {
			screen_add(out, STYLE_DIM, CONTINUATION, room);
			buffer_add_byte(&out->text, '\n');
			screen_pad(out, STAKE_WIDTH);
			used = 0;
		}
		screen_pad(out, used > 0);
		used += (used > 0) + screen_add(out, STYLE_DIM, word, room);
	}
	buffer_add_byte(&out->text, '\n');
	free(command);
}

void print_findings(screen *out, const profile *p, const findings *found, const query *what, size_t rows)
{
	size_t count = found->all.count;
	if (count) {
		screen_paragraph(out, NULL, STYLE_BOLD, "Findings, by the share of all time or the memory at stake");
	} else {
		screen_paragraph(out, "Findings", STYLE_PLAIN, "%s%s%s", found->enough_data ? "Nothing stands out." : "",
			found->enough_data && found->doubt ? " " : "", found->doubt ? found->doubt : "");
	}
	for (size_t i = 0; i < MIN(rows, count); i++) {
		print_title(out, p, &found->all.items[i]);
		screen_paragraph(out, "", STYLE_PLAIN, "%s", found->all.items[i].text);
		print_command(out, &found->all.items[i], what);
	}
	if (rows < count) {
		screen_paragraph(out, "", STYLE_DIM, "%zu more; 'sonde report -n %zu' lists them.", count - rows, count);
	}
	if (count && found->doubt) {
		screen_paragraph(out, "", STYLE_DIM, "%s", found->doubt);
	}
}
