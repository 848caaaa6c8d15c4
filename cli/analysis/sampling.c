#include "analysis/sampling.h"

static void enter_segment(sampling *to, const profile *p, const profile_segment *segment)
{
	sampling_mode mode = {
		.trigger = profile_label_value(p, segment->meta, "trigger"),
		.reason = profile_label_value(p, segment->meta, "trigger_reason"),
		.hz = profile_label_value(p, segment->meta, "hz"),
		.hz_asked = profile_label_value(p, segment->meta, "hz_asked"),
	};
	to->segment = segment;
	to->mode = intern_add(&to->index, &mode, offsetof(sampling_mode, time));
	if (to->mode == to->modes.count) {
		ARRAY_PUSH(to->modes, mode);
	}
}

void sampling_add_sample(sampling *to, const profile *p, const profile_sample *sample)
{
	if (sample->segment != to->segment) {
		enter_segment(to, p, sample->segment);
	}
	if (sample->kind < SAMPLING_STATES) {
		sampling_mode *mode = &to->modes.items[to->mode];
		mode->time[sample->kind] += sample->values[TYPE_WALL];
		mode->observations[sample->kind] += !sample->filler;
	}
}

int64_t sampling_time(const sampling *of, profile_sample_kind state)
{
	int64_t sum = 0;
	for (size_t i = 0; i < of->modes.count; i++) {
		sum += of->modes.items[i].time[state];
	}
	return sum;
}

double sampling_rate(const sampling_mode *of, profile_sample_kind state)
{
	return of->time[state] > 0 ? (double) of->observations[state] * NS_PER_SECOND / (double) of->time[state] : 0;
}

void sampling_free(sampling *of)
{
	ARRAY_FREE(of->modes);
	intern_free(&of->index);
}
