/* `sonde export -f pprof`: every type in one file. TYPE only chooses the one that viewers show first. */
#include "output/export/export_format.h"
#include "output/export/pprof.h"

typedef struct {
	profile *profile;
	tally tally;
	tally_row batch[128];
	size_t batched;
} pprof_export;

static void take_segment(void *context, const profile_segment *segment)
{
	pprof_export *job = context;
	tally_add_segment(&job->tally, job->profile, segment);
}

static void take_sample(void *context, const profile_sample *sample)
{
	pprof_export *job = context;
	tally *to = &job->tally;
	tally_key key = {.stack = sample->stack, .labels = sample->labels, .span = tally_add_span(to, sample)};
	job->batch[job->batched++] = tally_prepare_sample(to, key, sample);
	if (job->batched == COUNT_OF(job->batch)) {
		tally_add_rows(to, job->batch, job->batched);
		job->batched = 0;
	}
}

static void write_labels(pprof_writer *writer, const tally_row *row, void *context)
{
	const pprof_export *job = context;
	const profile *p = job->profile;
	profile_labels labels = profile_labels_at(p, row->key.labels);
	for (size_t i = 0; i < labels.count; i++) {
		pprof_add_label(writer, profile_string(p, labels.items[i].key), profile_string(p, labels.items[i].value));
	}
	const tally_span *span = tally_span_of(&job->tally, row);
	if (span) {
		pprof_add_hex(writer, "span_id", span->own.span_id, SONDE_SPAN_ID_SIZE);
	}
	if (span && span->own.has_trace) {
		pprof_add_hex(writer, "trace_id", span->own.trace_id, SONDE_TRACE_ID_SIZE);
	}
}

static bool write_pprof(profile *into, const query *what, FILE *to)
{
	pprof_export job = {.profile = into};
	bool read = query_read(what, into, &(profile_visitor){&job, .segment = take_segment, .sample = take_sample});
	if (read) {
		tally_add_rows(&job.tally, job.batch, job.batched);
		pprof_layout layout = {
			.columns = tally_export_columns,
			.column_count = COUNT_OF(tally_export_columns),
			.default_column = what->type,
			.period_type = "wall",
			.period_unit = "nanoseconds",
			.period = tally_period(&job.tally, into),
			.labels = write_labels,
			.context = &job,
			.file = to,
		};
		buffer packed = {0};
		uint32_t *ranks = profile_rank_stacks(into);
		tally_sort(&job.tally, ranks);
		free(ranks);
		pprof_write(&packed, into, &job.tally, &(size_t){0}, &layout);
		buffer_free(&packed);
	}
	tally_free(&job.tally);
	return read;
}

const export_format export_format_pprof = {.name = "pprof", .binary = true, .all_types = true, .write = write_pprof};
