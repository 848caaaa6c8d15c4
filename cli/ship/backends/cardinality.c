#include "ship/backends/cardinality.h"

#include <string.h>
#include <xxhash.h>

#include "util/buffer.h"
#include "util/message.h"
#include "util/text.h"

/* Pyroscope allows 30 labels, with its own and ours; 2,048 bytes in a value; and 5,000 series for all hosts
 * together, which a combination takes one of for each sample type. */
#define LABELS_MAX 18
#define NAME_MAX_LENGTH 200
#define VALUE_MAX_LENGTH 2048
#define COMBINATIONS_PER_VALUE 3
#define HOSTS 2 /* their group, and a seed that no service has */
#define MEMORY (3600 * NS_PER_SECOND)

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

/* These come first, and the first IDENTITY_KEYS are never capped. */
static const char *const main_keys[] = {"service", "env", "version", "endpoint", "exception"};
#define IDENTITY_KEYS 3

static size_t rank_of(const char *key)
{
	size_t rank = 0;
	while (rank < COUNT_OF(main_keys) && strcmp(key, main_keys[rank]) != 0) {
		rank++;
	}
	return rank;
}

static string_id valid_name(profile *p, const char *key)
{
	static const char *const reserved[] = {"service_name", "pyroscope_spy", "span_id", "trace_id", "profile_id"};
	char name[NAME_MAX_LENGTH + 1];
	snprintf(name, sizeof(name), "%s", key);
	for (char *at = name; *(at += strspn(at, NAME_CHARACTERS));) {
		*at = '_';
	}
	bool usable = *name && !(*name >= '0' && *name <= '9') && !text_starts_with(name, "__");
	for (size_t i = 0; i < COUNT_OF(reserved); i++) {
		usable = usable && strcmp(name, reserved[i]) != 0;
	}
	char whole[sizeof("label_") + NAME_MAX_LENGTH];
	snprintf(whole, sizeof(whole), "%s%s", usable ? "" : "label_", name);
	return profile_add_string(p, whole);
}

static string_id valid_value(profile *p, string_id value)
{
	const char *text = profile_string(p, value);
	if (strlen(text) <= VALUE_MAX_LENGTH) {
		return value;
	}
	size_t length = VALUE_MAX_LENGTH;
	while ((text[length] & 0xC0) == 0x80) {
		length--;
	}
	return profile_add_bytes(p, text, length);
}

static uint64_t hash_of(const profile *p, string_id text, uint64_t seed)
{
	return XXH3_64bits_withSeed(profile_string(p, text), strlen(profile_string(p, text)), seed);
}

/* Whether `member` is one of the first `most` that were seen in `group`. */
static bool admit(cardinality_limits *limits, uint64_t group, uint64_t member, size_t most)
{
	if (map_get(&limits->seen, member)) {
		return true;
	}
	uint64_t *count = map_at(&limits->counts, group);
	if (*count >= most) {
		return false;
	}
	++*count;
	*map_at(&limits->seen, member) = true;
	return true;
}

static bool is_first_overflow(cardinality_limits *limits)
{
	bool first = !limits->warned;
	limits->warned = true;
	return first;
}

typedef struct {
	profile_label items[LABELS_MAX];
	size_t count, lasting; /* the labels up to the endpoint outlast too many combinations */
	uint64_t service, combination;
} fitting;

/* Fits each label by itself. Calls count their values apart, and leave room for their kind and the mark of overflow. */
static fitting fit_each(cardinality_limits *limits, profile *p, labels_id labels, bool of_call)
{
	profile_labels given = profile_labels_at(p, labels);
	string_id overflow = profile_add_string(p, SONDE_LABEL_OVERFLOW);
	uint64_t service = hash_of(p, profile_label_value(p, labels, "service"), of_call);
	fitting fitted = {.service = service, .combination = service + 1};
	size_t most = of_call ? LABELS_MAX - 2 : LABELS_MAX;

	for (size_t rank = 0; rank <= COUNT_OF(main_keys); rank++) {
		for (size_t i = 0; i < given.count; i++) {
			const char *key = profile_string(p, given.items[i].key);
			if (rank_of(key) != rank) {
				continue;
			}
			if (fitted.count == most) {
				if (is_first_overflow(limits)) {
					message_warning("only %zu labels fit in a series, so '%s' is left out", most, key);
				}
				break;
			}
			profile_label label = {.key = valid_name(p, key)};
			label.value = valid_value(p, given.items[i].value);
			uint64_t name = hash_of(p, label.key, service);
			if (rank >= IDENTITY_KEYS && !admit(limits, name, hash_of(p, label.value, name), limits->max_values)) {
				label.value = overflow;
				if (is_first_overflow(limits)) {
					message_warning("the label '%s' has more than %zu values, so further ones are sent as %s; "
									"see --max-label-values",
						key, limits->max_values, SONDE_LABEL_OVERFLOW);
				}
			}
			fitted.combination += hash_of(p, label.value, name);
			fitted.items[fitted.count++] = label;
			fitted.lasting = rank <= IDENTITY_KEYS ? fitted.count : fitted.lasting;
		}
	}
	return fitted;
}

static profile_label overflow_mark(profile *p)
{
	string_id key = profile_add_string(p, "labels");
	return (profile_label){key, profile_add_string(p, SONDE_LABEL_OVERFLOW)};
}

labels_id cardinality_fit(cardinality_limits *limits, profile *p, labels_id labels)
{
	fitting fitted = fit_each(limits, p, labels, false);
	size_t most = limits->max_values * COMBINATIONS_PER_VALUE;
	if (fitted.count > fitted.lasting && !admit(limits, fitted.service, fitted.combination, most)) {
		fitted.items[fitted.lasting] = overflow_mark(p);
		fitted.count = fitted.lasting + 1;
		if (is_first_overflow(limits)) {
			message_warning("labels come in more than %zu combinations, so further ones keep only their endpoint; "
							"see --max-label-values",
				most);
		}
	}
	return profile_add_labels(p, 0, fitted.items, fitted.count);
}

labels_id cardinality_fit_call(
	cardinality_limits *limits, profile *p, labels_id labels, const char *kind_key, labels_id process)
{
	profile_label kind = {valid_name(p, kind_key), profile_label_value(p, labels, kind_key)};
	/* First, so that its values have their places. */
	fitting of_process = fit_each(limits, p, process, true);
	profile_label removal = {.key = profile_add_string(p, kind_key)};
	fitting fitted = fit_each(limits, p, profile_add_labels(p, labels, &removal, 1), true);
	uint64_t combination = hash_of(p, kind.value, hash_of(p, kind.key, fitted.combination));
	if (fitted.combination != of_process.combination &&
		!admit(limits, fitted.service, combination, limits->max_values)) {
		fitted = of_process;
		fitted.items[fitted.count++] = overflow_mark(p);
		if (!limits->warned_of_calls) {
			limits->warned_of_calls = true;
			message_warning("operations and I/O come in more than %zu combinations of labels, so further ones keep "
							"only their kind and the labels of their process; see --max-label-values",
				limits->max_values);
		}
	}
	fitted.items[fitted.count++] = kind;
	return profile_add_labels(p, 0, fitted.items, fitted.count);
}

bool cardinality_admits_host(cardinality_limits *limits, const profile *p, string_id host)
{
	size_t most = MAX(limits->max_values, 1);
	bool admitted = admit(limits, HOSTS, hash_of(p, host, HOSTS), most);
	if (!admitted && is_first_overflow(limits)) {
		message_warning("the spool is of more than %zu host%s, so further ones are not named; see --max-label-values",
			most, units_plural((int64_t) most));
	}
	return admitted;
}

void cardinality_renew(cardinality_limits *limits, size_t max_values, int64_t now)
{
	if (now - limits->since > MEMORY || max_values != limits->max_values) {
		cardinality_free(limits);
		limits->max_values = max_values;
		limits->since = now;
		limits->warned = limits->warned_of_calls = false;
	}
}

void cardinality_free(cardinality_limits *limits)
{
	map_free(&limits->seen);
	map_free(&limits->counts);
}
