#include "analysis/caveats.h"

#include <math.h>
#include <string.h>

#include "analysis/problems.h"
#include "util/buffer.h"
#include "util/text.h"

#define NOTABLE_SHARE 0.1
#define OVERLOAD_SHARE 0.25

double caveats_margin(const profile *p, profile_type type)
{
	double total = (double) MAX(profile_total(p, type), 1);
	double samples = (double) MAX(analysis_effective_samples(p, type), 1);
	return 98 * sqrt(1 / samples + profile_thinning(p, types[type].measure) / total / total);
}

static void add(caveats *to, const char *code, char *text)
{
	ARRAY_PUSH(*to, (caveat){code, text});
}

static void check_losses(caveats *to, const analysis *a)
{
	const profile_summary *summary = &a->p->summary;
	buffer lost = {0};
	ARRAY_EACH (counter, summary->counters.rows) {
		const char *name = profile_string(a->p, (string_id) counter->key);
		int64_t count = counter->self;
		if (count && text_starts_with(name, SONDE_COUNTER_DROPPED)) {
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
	ARRAY_EACH (notice, summary->notices) {
		add(to, notice->code, memory_strdup(profile_string(a->p, notice->text)));
	}
	char **problems = problems_describe(a->p);
	for (char **text = problems; *text; text++) {
		add(to, "problem", *text);
	}
	free(problems);
	ARRAY_EACH (failure, a->data->retentions.failures.rows) {
		add(to, "snapshot_failed",
			memory_printf("%s snapshot%s of who keeps the memory failed: %s.", units_count(failure->self).text,
				units_plural(failure->self), profile_string(a->p, (string_id) failure->key)));
	}
}

static void check_samples(caveats *to, const analysis *a, profile_type type)
{
	int64_t samples = analysis_samples(a->p, type), worth = analysis_effective_samples(a->p, type);
	if (!caveats_samples_tell(type) || worth >= CAVEATS_SAMPLES_ENOUGH || !profile_total(a->p, type)) {
		return;
	}
	const char *remedy = type_is_time(type) ? "Record for longer, or faster with --hz or 'sonde boost'."
											: "A smaller sonde.alloc_interval gives more.";
	bool uneven = samples >= CAVEATS_SAMPLES_ENOUGH;
	add(to, "few_samples",
		memory_printf("There are too few samples to trust small shares: %s of %s%s%s. %s", units_count(samples).text,
			types[type].name, uneven ? ", whose unequal weights make them count as " : "",
			uneven ? units_count(worth).text : "", remedy));
}

static void check_opcache(caveats *to, const analysis *a)
{
	double wall = (double) profile_total(a->p, TYPE_WALL);
	double share = wall > 0 ? (double) a->compile_time / wall : 0;
	bool off = strcmp(analysis_meta(a, "opcache", NULL), "0") == 0;
	/* A worker compiles its code once, for the web or not. */
	bool web = a->requests->served > a->requests->in_workers && strcmp(analysis_meta(a, "sapi", NULL), "cli") != 0;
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
	int64_t restarts = a->data->events[SONDE_EVENT_OPCACHE_RESTART].count;
	if (restarts) {
		add(to, "opcache_restart",
			memory_printf(
				"Opcache restarts: %s. Each makes PHP compile everything again.", units_count(restarts).text));
	}
}

bool caveats_is_overloaded(const analysis *a)
{
	return (double) analysis_time(a, SONDE_SAMPLE_QUEUE) > OVERLOAD_SHARE * (double) profile_total(a->p, TYPE_WALL);
}

static void check_load(caveats *to, const analysis *a, profile_type type)
{
	double queued = (double) analysis_time(a, SONDE_SAMPLE_QUEUE), wall = (double) profile_total(a->p, TYPE_WALL);
	if (kind_is_in(SONDE_SAMPLE_QUEUE, types[type].measure.kinds) && caveats_is_overloaded(a)) {
		add(to, "overloaded",
			memory_printf(
				"PHP waited for a CPU for %.0f%% of the time: the machine or its quota was full. That time is "
				"charged to whatever was running; -t cpu leaves it out.",
				100 * queued / wall));
	}
}

static void check_mixture(caveats *to, const analysis *a, profile_type type)
{
	double total = (double) profile_total(a->p, type);
	double in_scripts = (double) measure_sum(types[type].measure, a->data->in_scripts);
	if (analysis_divisor(a, type) && in_scripts > NOTABLE_SHARE * total) {
		add(to, "scripts_included",
			memory_printf("Figures per request include the %.0f%% that command-line runs spent outside any request or "
						  "job. --label endpoint=NAME picks one endpoint.",
				100 * in_scripts / total));
	}
}

static void check_coverage(caveats *to, const analysis *a)
{
	const coverage *seen = &a->operations.seen;
	if (seen->some && !seen->all) {
		add(to, "partly_measured",
			memory_printf("Some processes ran without the probe 'operations'. Operations and bytes read or written are "
						  "those of %s of the %s requests and runs.",
				units_count(seen->served + seen->scripts).text,
				units_count(a->requests->served + a->requests->scripts).text));
	}
}

caveats caveats_new(const analysis *a, profile_type type)
{
	caveats found = {0};
	check_losses(&found, a);
	check_samples(&found, a, type);
	check_opcache(&found, a);
	check_load(&found, a, type);
	check_mixture(&found, a, type);
	check_coverage(&found, a);
	return found;
}

void caveats_free(caveats *of)
{
	for (size_t i = 0; i < of->count; i++) {
		free(of->items[i].text);
	}
	ARRAY_FREE(*of);
}
