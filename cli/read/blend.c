#include "read/blend.h"

#include <string.h>

#include "read/picks.h"
#include "read/plan.h"

typedef struct {
	plan_budget blocks;
	int64_t snapshot_bytes;
	size_t requests, cohort_members;
} budget;

/* A week by the hour; or, while somebody waits, three days. */
static const budget full_budget = {{170, 400000}, 4 << 20, 5000, 400};
static const budget quick_budget = {{75, 150000}, 1 << 20, 1000, 200};

typedef ARRAY(catalog_segment) entry_list;

typedef struct {
	blend *result;
	const filter *only;
	const budget *budget;
	blend_needs needs;
	bool quick;
	entry_list raw, alone, of_processes;
} blending;

static catalog_segment entry_of(blending *b, const history *from, stored_part stored)
{
	stored_part *part = memory_alloc(1, sizeof(*part));
	*part = stored;
	ARRAY_PUSH(b->result->parts, part);
	return scan_stored(part, from->directory);
}

static void add_cases(blending *b, history *from, case_list *cases, stored_role role)
{
	ARRAY_EACH (each, *cases) {
		buffer parcel = {0};
		if (!cases_load(&from->db, each, &parcel)) {
			time_span_include(&b->result->damaged, each->request.start, each->request.start);
			continue;
		}
		catalog_segment entry = entry_of(b, from, (stored_part){role, parcel, each->request.singled_out});
		memcpy(entry.id, each->segment.id, SONDE_ID_SIZE);
		memcpy(entry.process_id, each->segment.process_id, SONDE_ID_SIZE);
		entry.pid = each->segment.pid;
		entry.start = each->segment.start;
		entry.modified = each->request.start;
		entry_list *list = stored_is_alone(entry.stored) ? &b->alone : &b->of_processes;
		ARRAY_PUSH(*list, entry);
	}
	ARRAY_FREE(*cases);
}

static void add_snapshots(blending *b, const pick *how)
{
	case_list cases = {0};
	b->result->lacks_heaps |= !picks_add_snapshots(how, b->budget->snapshot_bytes, &cases);
	add_cases(b, how->from, &cases, STORED_SNAPSHOT);
	int64_t until = b->only->until ? MIN(b->only->until, how->window.last) : how->window.last;
	b->result->lacks_heaps |= history_gap(how->from, GAP_HEAPS, b->only->since, until).last > 0;
}

static void leave_to_history(blending *b, const history *by, time_span window)
{
	ARRAY_EACH (entry, b->raw) {
		const archived_part *archived = &entry->archived;
		if (archived->by == by) {
			entry->left = window;
			if (archived->times.first >= window.first && archived->times.last < window.last) {
				entry->from = MAX(entry->from, MIN(archived->taken, entry->length));
			}
		}
	}
}

/* A block that is lost may be part of a parent that reaches past the horizon, which then moves out of the way. */
static plan choose_blocks(const blending *b, history *from, int64_t *horizon)
{
	plan chosen = plan_new(from, b->only, *horizon, b->budget->blocks);
	if (!chosen.lost.count || *horizon == INT64_MAX || from->unmatched || from->db.error) {
		return chosen;
	}
	plan wider = plan_new(from, b->only, INT64_MAX, b->budget->blocks);
	if (database_forgive(&from->db) || wider.lost.count) {
		plan_free(&wider);
		return chosen;
	}
	plan_free(&chosen);
	*horizon = INT64_MAX;
	return wider;
}

static void add_sums(blending *b, history *from, int64_t horizon)
{
	blend *result = b->result;
	plan chosen = choose_blocks(b, from, &horizon);
	if (from->db.error) {
		plan_free(&chosen);
		return;
	}
	pick how = {from, b->only, {from->forgotten, horizon}, NULL};
	leave_to_history(b, from, how.window);
	time_span summed = {0};
	ARRAY_EACH (each, chosen.blocks) {
		catalog_segment entry = entry_of(b, from, (stored_part){STORED_BLOCK, each->parcel, false});
		each->parcel = (buffer){0};
		entry.start = each->start;
		ARRAY_PUSH(b->alone, entry);
		time_span_merge(&summed, each->times);
		result->grain = MAX(result->grain, history_step(each->level));
	}
	ARRAY_EACH (each, chosen.lost) {
		time_span_merge(&result->damaged, each->times);
	}
	plan_free(&chosen);
	time_span_merge(&result->summed, summed);
	add_snapshots(b, &how);
	case_list cases = {0};
	picks_add_running(&how, &cases);
	add_cases(b, from, &cases, STORED_RUNNING);
	if (b->needs.examples.slowest && summed.last) {
		how.window = (time_span){history_floor(summed.first, result->grain), summed.last + 1};
		picks_add_examples(&how, &b->needs.examples, &cases);
		add_cases(b, from, &cases, STORED_EXAMPLE);
	}
}

/* Each request comes from the segment that has its last record, and from history only if that is gone. */
static void add_requests(blending *b, history *from, int64_t horizon, size_t count_max)
{
	intern_table at_hand = {0};
	pick how = {from, b->only, {from->forgotten, horizon}, &at_hand};
	if (horizon > from->horizon) {
		leave_to_history(b, from, how.window);
	}
	ARRAY_EACH (entry, b->raw) {
		if (horizon == from->horizon && entry->archived.taken <= entry->length) {
			intern_add(how.at_hand, entry->id, SONDE_ID_SIZE);
		}
	}
	time_span searched = {MAX(from->extent.first, b->only->since), MIN(from->extent.last, horizon - 1)};
	searched.last = b->only->until ? MIN(searched.last, b->only->until) : searched.last;
	/* Over days, enough were drawn by lot to stand for a tail. */
	bool by_lot = b->quick && b->only->wants_request && searched.last - searched.first > 2 * HISTORY_DAY;
	case_list cases = {0};
	b->result->lacks_requests |= !picks_add_requests(&how, by_lot ? REASON_LOT : 0, count_max, &cases);
	b->result->kept_requests += cases.count;
	add_cases(b, from, &cases, STORED_REQUEST);
	if (!b->only->wants_request) {
		add_snapshots(b, &how);
	}
	intern_free(how.at_hand);
	if (searched.first <= searched.last) {
		time_span_merge(&b->result->searched, searched);
	}
}

static bool is_better_summed(const blending *b, const history *by)
{
	uint64_t size = 0;
	ARRAY_EACH (entry, b->raw) {
		size += entry->archived.by == by && scan_has_range(entry) ? entry->archived.taken : 0;
	}
	return size > CATALOG_LARGE && (b->quick || by->horizon > MAX(b->only->since, by->forgotten));
}

static void add_history(blending *b, history *from)
{
	filter typed = *b->only;
	typed.wants_request = NULL;
	bool wants_all = !b->needs.sums || filter_judges_requests(&typed);
	int64_t horizon = !wants_all && is_better_summed(b, from) ? INT64_MAX : from->horizon;
	time_span_merge(&b->result->extent, from->extent);
	if (b->only->since && b->only->since < from->forgotten) {
		b->result->forgotten = MAX(b->result->forgotten, from->forgotten);
	}
	int64_t until = b->only->until ? b->only->until : INT64_MAX;
	b->result->lags |= from->stands_alone && until > from->scanned;
	time_span_merge(&b->result->damaged, history_gap(from, GAP_DAMAGE, b->only->since, until));
	if (horizon <= MAX(b->only->since, from->forgotten)) {
		return;
	}
	if (wants_all || b->only->wants_request) {
		add_requests(b, from, horizon, wants_all ? b->budget->requests : b->budget->cohort_members);
	} else {
		add_sums(b, from, horizon);
	}
}

static void note_problem(blend *in, const history *with, const char *what, const char *why)
{
	ARRAY_PUSH(in->problems, memory_printf("The history in '%s' %s: %s.", with->directory, what, why));
}

/* A process's running requests come last, since the last record of a request is the one that counts. */
static int by_process(const void *left, const void *right)
{
	const catalog_segment *a = left, *b = right;
	int order = memcmp(a->process_id, b->process_id, SONDE_ID_SIZE);
	order = order ? order : COMPARE(a->stored->role, b->stored->role);
	return order ? order : COMPARE(a->modified, b->modified);
}

/* A segment with nothing to deliver can still tell how a request of its neighbour began or ended. */
static void add_raw_process(blend *to, const catalog_segment *first, const catalog_segment *end)
{
	bool begun = false;
	for (const catalog_segment *each = first; each < end; each++) {
		begun |= scan_has_range(each) || (each + 1 < end && scan_has_range(each + 1) && !each[1].from);
		if (begun) {
			ARRAY_PUSH(to->entries, *each);
		}
	}
}

/* What history has of a process goes just before the rest of it. */
static void arrange(blending *b)
{
	blend *to = b->result;
	catalog raw = {.segments = {b->raw.items, b->raw.count, b->raw.capacity}};
	intern_table in_spool = {0};
	ARRAY(entry_list) earlier = {0}; /* by the id in that */
	ARRAY_EACH (entry, b->raw) {
		uint32_t process = intern_add(&in_spool, entry->process_id, SONDE_ID_SIZE);
		(void) ARRAY_AT(earlier, process);
	}
	ARRAY_MOVE(to->entries, b->alone);
	ARRAY_SORT(b->of_processes, by_process);
	ARRAY_EACH (entry, b->of_processes) {
		uint32_t process = intern_add(&in_spool, entry->process_id, SONDE_ID_SIZE);
		if (process < earlier.count) {
			ARRAY_PUSH(earlier.items[process], *entry);
		} else {
			ARRAY_PUSH(to->entries, *entry);
		}
	}
	size_t first = 0;
	ARRAY_EACH (stored, earlier) {
		size_t end = catalog_process_end(&raw, first);
		ARRAY_MOVE(to->entries, *stored);
		add_raw_process(to, b->raw.items + first, b->raw.items + end);
		first = end;
	}
	ARRAY_FREE(earlier);
	intern_free(&in_spool);
	ARRAY_FREE(b->of_processes);
	ARRAY_FREE(b->raw);
}

blend blend_new(const catalog *from, const filter *only, blend_needs needs)
{
	if (!from->histories.count) {
		return (blend){.entries = {from->segments.items, from->segments.count, 0}};
	}
	blend made = {0};
	blending b = {&made, only, from->quick ? &quick_budget : &full_budget, needs, .quick = from->quick};
	ARRAY_EACH (entry, from->segments) {
		ARRAY_PUSH(b.raw, *entry);
	}
	ARRAY_EACH (each, from->histories) {
		history *one = *each;
		if (one->problem) {
			note_problem(&made, one, "is left out", one->problem);
			continue;
		}
		add_history(&b, one);
		if (one->db.error || one->unmatched || one->lacks_gaps) {
			note_problem(&made, one, "cannot all be read",
				!one->db.error || database_is_damaged(&one->db) ? "it is damaged; " HISTORY_REMEDY : one->db.problem);
		}
		database_forgive(&one->db);
	}
	arrange(&b);
	return made;
}

void blend_free(blend *of)
{
	ARRAY_EACH (part, of->parts) {
		buffer_free(&(*part)->parcel);
		free(*part);
	}
	ARRAY_FREE(of->parts);
	ARRAY_EACH (problem, of->problems) {
		free(*problem);
	}
	ARRAY_FREE(of->problems);
	if (of->entries.capacity) {
		ARRAY_FREE(of->entries);
	}
}
