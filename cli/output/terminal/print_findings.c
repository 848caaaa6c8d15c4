#include <stdio.h>
#include <string.h>

#include "output/terminal/print.h"
#include "store/owner.h"
#include "store/site.h"

#define STAKE_WIDTH 10

static units_text stake_of(const finding *of)
{
	units_text stake = {""};
	if (of->bytes) {
		stake = units_bytes(of->bytes);
	} else if (of->count) {
		stake = units_count(of->count);
	} else if (of->time) {
		snprintf(stake.text, sizeof(stake.text), of->weight < 0.01 ? "<1%%" : "%.0f%%", 100 * of->weight);
	}
	return stake;
}

static void print_title(screen *out, const profile *p, const finding *of, size_t number)
{
	units_text stake = stake_of(of);
	screen_pad(out, STAKE_WIDTH - screen_add(out, STYLE_BAD, stake.text, STAKE_WIDTH - 1));
	buffer title = {0};
	buffer_printf(&title, "%zu. %s", number, finding_title(of->kind));
	if (of->owner && strcmp(profile_string(p, of->owner), OWNER_APPLICATION) != 0) {
		buffer_printf(&title, " in %s", profile_string(p, of->owner));
	}
	if (of->site) {
		buffer_printf(&title, ": %s", site_describe(p, of->site).text);
	}
	screen_add_wrapped(out, STYLE_BOLD, STAKE_WIDTH, title.data);
	buffer_free(&title);
}

static void print_command(screen *out, const finding *of, size_t number, const query *what)
{
	char label[32], *command = query_command(what, of->command);
	snprintf(label, sizeof(label), "See %zu", number);
	screen_pad(out, STAKE_WIDTH - screen_add(out, STYLE_DIM, label, STAKE_WIDTH - 1));
	screen_add_command(out, STAKE_WIDTH, command);
	free(command);
}

void print_findings(screen *out, const profile *p, const findings *found, const query *what, size_t rows)
{
	size_t count = found->all.count;
	if (count) {
		screen_paragraph(out, NULL, STYLE_BOLD, "Findings, by what is at stake: a share of all time, or memory");
	} else {
		screen_paragraph(out, "Findings", STYLE_PLAIN, "%s%s%s", found->enough_data ? "Nothing stands out." : "",
			found->enough_data && found->doubt ? " " : "", found->doubt ? found->doubt : "");
	}
	for (size_t i = 0; i < MIN(rows, count); i++) {
		print_title(out, p, &found->all.items[i], i + 1);
		screen_paragraph(out, "", STYLE_PLAIN, "%s", found->all.items[i].text);
	}
	if (rows < count) {
		screen_paragraph(out, "", STYLE_DIM, "%zu more; 'sonde report -n %zu' lists them.", count - rows, count);
	}
	if (count && found->doubt) {
		screen_paragraph(out, "", STYLE_DIM, "%s", found->doubt);
	}
	for (size_t i = 0; i < MIN(rows, count); i++) {
		print_command(out, &found->all.items[i], i + 1, what);
	}
}
