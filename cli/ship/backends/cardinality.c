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

labels_id cardinality_fit(cardinality_limits *limits, profile *p, labels_id labels)
{
	profile_labels given = profile_labels_at(p, labels);
	string_id overflow = profile_add_string(p, SONDE_LABEL_OVERFLOW);
	uint64_t service = hash_of(p, profile_label_value(p, labels, "service"), 0), combination = service + 1;
	profile_label fitted[LABELS_MAX];
	size_t count = 0, lasting = 0; /* the labels up to the endpoint outlast too many combinations */

	for (size_t rank = 0; rank <= COUNT_OF(main_keys); rank++) {
		for (size_t i = 0; i < given.count; i++) {
			const char *key = profile_string(p, given.items[i].key);
			if (rank_of(key) != rank) {
				continue;
			}
			if (count == LABELS_MAX) {
				if (is_first_overflow(limits)) {
					message_warning("only %d labels fit in a series, so '%s' is left out", LABELS_MAX, key);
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
			combination += hash_of(p, label.value, name);
			fitted[count++] = label;
			lasting = rank <= IDENTITY_KEYS ? count : lasting;
		}
	}
	if (count > lasting && !admit(limits, service, combination, limits->max_values * COMBINATIONS_PER_VALUE)) {
		fitted[lasting] = (profile_label){profile_add_string(p, "labels"), overflow};
		count = lasting + 1;
		if (is_first_overflow(limits)) {
			message_warning("labels come in more than %zu combinations, so further ones keep only their endpoint; "
							"see --max-label-values",
				limits->max_values * COMBINATIONS_PER_VALUE);
		}
	}
	return profile_add_labels(p, 0, fitted, count);
}

void cardinality_renew(cardinality_limits *limits, size_t max_values, int64_t now)
{
	if (now - limits->since > MEMORY || max_values != limits->max_values) {
		cardinality_free(limits);
		limits->max_values = max_values;
		limits->since = now;
		limits->warned = false;
	}
}

void cardinality_free(cardinality_limits *limits)
{
	map_free(&limits->seen);
	map_free(&limits->counts);
}
