#include "analysis/caveats.h"

#include <math.h>
#include <string.h>

#include "analysis/problems.h"
#include "util/buffer.h"
#include "util/text.h"

#define NOTABLE_SHARE 0.1
#define OVERLOAD_SHARE 0.25

double caveats_margin(int64_t samples)
{
	return 98 / sqrt((double) samples);
}

static void add(caveats *to, const char *code, char *text)
{
	ARRAY_PUSH(*to, (caveat){code, text});
}

static void check_losses(caveats *to, const analysis *a)
{
	const profile_summary *summary = &a->p->summary;
	buffer lost = {0};
	for (size_t i = 0; i < summary->counters.count; i++) {
		const char *name = profile_string(a->p, summary->counters.items[i].name);
		int64_t count = summary->counters.items[i].value;
		if (count && text_starts_with(name, "dropped.")) {
			buffer_printf(&lost, "%s%s %s", lost.length ? ", " : "", units_count(count).text, strchr(name, '.') + 1);
		}
	}
	if (lost.length) {
		add(to, "dropped",
			memory_printf("Sonde dropped %s, because a buffer was full or the spool could not be written. "
						  "Totals may be too low.",
				lost.data));
	}
	buffer_free(&lost);
	if (summary->damaged) {
		add(to, "damaged", memory_printf("Damaged files, skipped wholly or in part: %zu.", summary->damaged));
	}
	if (summary->evicted) {
		add(to, "evicted", memory_strdup(profile_string(a->p, summary->evicted)));
	}
	char **problems = problems_describe(a->p);
	for (char **text = problems; *text; text++) {
		add(to, "problem", *text);
	}
	free(problems);
}

static void check_samples(caveats *to, const analysis *a)
{
	int64_t samples = analysis_samples(a);
	if (!caveats_samples_tell(a->type) || samples >= CAVEATS_SAMPLES_ENOUGH || !a->p->summary.totals[a->type]) {
		return;
	}
	const char *remedy = type_unit(a->type) == UNIT_NANOSECONDS
		? "Record for longer, or faster with --hz or 'sonde boost'."
		: "A smaller sonde.alloc_interval gives more.";
	add(to, "few_samples",
		memory_printf("There are too few samples to trust small shares: %s of %s. %s", units_count(samples).text,
			type_name(a->type), remedy));
}

static void check_opcache(caveats *to, const analysis *a)
{
	double wall = (double) a->p->summary.totals[TYPE_WALL];
	double share = wall > 0 ? (double) a->compile_time / wall : 0;
	bool off = strcmp(analysis_meta(a, "opcache"), "0") == 0, web = a->requests.served > a->requests.jobs;
	if (off && (web || share >= NOTABLE_SHARE)) {
		add(to, "opcache_off",
			memory_printf("Opcache was off, and compilation took %.0f%% of the time. %s", 100 * share,
				web ? "A server with opcache spends its time elsewhere: turn it on, and record again."
					: "Code that runs in a server with opcache does not pay for that."));
	} else if (share >= NOTABLE_SHARE) {
		add(to, "opcache_cold",
			memory_printf("Compilation took %.0f%% of the time, so opcache was cold or full, or the code came from "
						  "eval. Leave out the warm-up with --since.",
				100 * share));
	}
	int64_t restarts = a->events.kinds[SONDE_EVENT_OPCACHE_RESTART].count;
	if (restarts) {
		add(to, "opcache_restart",
			memory_printf(
				"Opcache restarts: %s. Each makes PHP compile everything again.", units_count(restarts).text));
	}
}

static void check_load(caveats *to, const analysis *a)
{
	double queued = (double) sampling_time(&a->sampling, SAMPLE_QUEUE), wall = (double) a->p->summary.totals[TYPE_WALL];
	if ((a->type == TYPE_WALL || a->type == TYPE_WAIT) && queued > OVERLOAD_SHARE * wall) {
		add(to, "overloaded",
			memory_printf(
				"PHP waited for a CPU for %.0f%% of the time: the machine or its quota was full. That time is "
				"charged to whatever was running; -t cpu leaves it out.",
				100 * queued / wall));
	}
}

static void check_mixture(caveats *to, const analysis *a)
{
	double total = (double) a->p->summary.totals[a->type];
	if (analysis_divisor(a) && (double) a->script_value > NOTABLE_SHARE * total) {
		add(to, "scripts_included",
			memory_printf("Figures per request include the %.0f%% that command-line runs spent outside any request or "
						  "job. --label endpoint=NAME picks one endpoint.",
				100 * (double) a->script_value / total));
	}
}

caveats caveats_new(const analysis *a)
{
	caveats found = {0};
	check_losses(&found, a);
	check_samples(&found, a);
	check_opcache(&found, a);
	check_load(&found, a);
	check_mixture(&found, a);
	return found;
}

void caveats_free(caveats *of)
{
	for (size_t i = 0; i < of->count; i++) {
		free(of->items[i].text);
	}
	ARRAY_FREE(*of);
}
