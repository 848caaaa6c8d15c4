#include "values.h"
#include "recording/log.h"
#include "recording/message.h"

#include <limits.h>
#include <strings.h>

const char *const sonde_probe_names[] = {
	"time", "alloc", "heap", "exceptions", "timeline", "operations", "retained", NULL};

typedef struct {
	const char *names; /* separated by spaces */
	uint64_t value;
} word;

bool sonde_settings_next_item(const char **list, sonde_text *item)
{
	*list += strspn(*list, ", \t");
	*item = (sonde_text){*list, strcspn(*list, ", \t")};
	*list += item->length;
	return item->length > 0;
}

bool sonde_settings_next_label(const char **list, sonde_text *key, sonde_text *value)
{
	*list += strspn(*list, ", \t");
	const char *start = *list, *end = start + strcspn(start, ",");

	/* A space ends a label only where the next word is one too, as in Datadog's DD_TAGS. */
	for (const char *space = start; (space = memchr(space, ' ', end - space)); space++) {
		size_t next = strcspn(space + 1, " ,=:");
		if (next > 0 && (space[1 + next] == '=' || space[1 + next] == ':') &&
			strcspn(start, "=:") < (size_t) (space - start)) {
			end = space;
			break;
		}
	}
	*list = end;
	const char *separator = start + strcspn(start, "=:"), *key_end = separator;
	if (separator >= end) {
		*key = *value = (sonde_text){start, 0};
		return end > start;
	}
	separator += 1 + strspn(separator + 1, " ");
	while (key_end > start && key_end[-1] == ' ') {
		key_end--;
	}
	while (end > separator && end[-1] == ' ') {
		end--;
	}
	*key = (sonde_text){start, key_end - start};
	*value = (sonde_text){separator, end > separator ? end - separator : 0};
	return true;
}

static bool is_one_of(sonde_text text, const char *names)
{
	for (sonde_text name; sonde_settings_next_item(&names, &name);) {
		if (name.length == text.length && strncasecmp(name.bytes, text.bytes, text.length) == 0) {
			return true;
		}
	}
	return false;
}

/* PHP's ini parser turns the first four into nothing. */
bool sonde_text_is_off(const char *text)
{
	return !*text || is_one_of(sonde_text_of(text), "off no false none 0");
}

static bool look_up(const char *text, const word *words, uint64_t *value)
{
	for (; words->names; words++) {
		if (*text ? is_one_of(sonde_text_of(text), words->names) : !*words->names) {
			*value = words->value;
			return true;
		}
	}
	return false;
}

/* Not strtod(), which follows the application's locale. */
static const char *read_decimal(const char *text, double *number)
{
	double scale = 0;
	bool digits = false;

	for (*number = 0;; text++) {
		if (*text >= '0' && *text <= '9') {
			*number = *number * 10 + (*text - '0');
			scale *= 10;
			digits = true;
		} else if (*text == '.' && scale == 0) {
			scale = 1;
		} else {
			break;
		}
	}
	*number /= scale > 0 ? scale : 1;
	return digits ? text + strspn(text, " ") : NULL;
}

static bool read_quantity(const char *text, const word *units, double least, double greatest, uint64_t *value)
{
	double number;
	uint64_t unit;

	if (!(text = read_decimal(text, &number)) || !look_up(text, units, &unit)) {
		return false;
	}
	number *= (double) unit;
	if (!(number >= least && number <= greatest)) {
		return false;
	}
	*value = (uint64_t) (number + 0.5);
	return true;
}

static bool parse_number(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	static const word units[] = {{"", 1}, {"hz", 1}, {"k khz", 1000}, {0}};
	return read_quantity(text, units, (double) least, (double) greatest, value);
}

static bool parse_rate(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	static const word words[] = {{"auto", 0}, {0}};
	return look_up(text, words, value) || parse_number(text, least, greatest, value);
}

static bool parse_size(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	static const word units[] = {
		{"", 1}, {"b", 1}, {"k kb kib", 1 << 10}, {"m mb mib", 1 << 20}, {"g gb gib", 1 << 30}, {0}};

	/* Where 0 is out of range, it stands for `auto`. */
	if (least > 0 && strcasecmp(text, "auto") == 0) {
		*(uint64_t *) value = 0;
		return true;
	}
	return read_quantity(text, units, (double) least, (double) greatest, value);
}

static bool parse_duration(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	static const word units[] = {{"", SONDE_SECOND}, {"ms", SONDE_MS}, {"s sec second seconds", SONDE_SECOND},
		{"m min minute minutes", 60 * SONDE_SECOND}, {"h hour hours", 3600 * SONDE_SECOND},
		{"d day days", 86400 * SONDE_SECOND}, {"w week weeks", 604800 * SONDE_SECOND}, {0}};
	return read_quantity(text, units, (double) least * 1e9, (double) greatest * 1e9, value);
}

static bool parse_share(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	static const word units[] = {{"", 1000000}, {"%", 10000}, {0}};
	uint64_t millionths = 0;
	bool automatic = strcasecmp(text, "auto") == 0;

	if (!automatic && !read_quantity(text, units, 0, 1e6, &millionths)) {
		return false;
	}
	*(double *) value = automatic ? -1 : (double) millionths / 1e6;
	return true;
}

static bool parse_probes(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	uint64_t probes = 0;

	text = sonde_text_is_off(text) ? "" : text;
	for (sonde_text item; sonde_settings_next_item(&text, &item);) {
		uint64_t found = 0;
		for (int i = 0; sonde_probe_names[i]; i++) {
			found |= is_one_of(item, sonde_probe_names[i]) || is_one_of(item, "all") ? 1U << i : 0;
		}
		if (!found) {
			return false;
		}
		probes |= found;
	}
	*(uint64_t *) value = probes;
	return true;
}

static bool parse_trigger(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	static const word words[] = {
		{"auto", SONDE_TRIGGER_AUTO}, {"signal", SONDE_TRIGGER_SIGNAL}, {"interrupt", SONDE_TRIGGER_INTERRUPT}, {0}};
	return look_up(text, words, value);
}

static bool parse_level(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	static const word words[] = {{"off", SONDE_LOG_OFF}, {"error", SONDE_LOG_ERROR},
		{"warning warn", SONDE_LOG_WARNING}, {"info debug trace", SONDE_LOG_INFO}, {0}};
	return look_up(sonde_text_is_off(text) ? "off" : text, words, value);
}

static bool parse_text(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	*(const char **) value = text;
	return strlen(text) <= SONDE_STRING_MAX;
}

static bool parse_labels(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	*(const char **) value = text;
	for (sonde_text key, label; sonde_settings_next_label(&text, &key, &label);) {
		if (key.length == 0 || key.length > SONDE_LABEL_TEXT_MAX || label.length > SONDE_LABEL_TEXT_MAX) {
			return false;
		}
	}
	return true;
}

static bool parse_path(const char *text, uint64_t least, uint64_t greatest, void *value)
{
	*(const char **) value = text;
	return strlen(text) < PATH_MAX - 128;
}

const sonde_setting_type sonde_type_PATH = {parse_path, "a shorter path"};
const sonde_setting_type sonde_type_TEXT = {parse_text, "at most 1,024 bytes"};
const sonde_setting_type sonde_type_LABELS = {parse_labels, "key=value pairs with commas between, quoted in php.ini"};
const sonde_setting_type sonde_type_NUMBER = {parse_number, "a number"};
const sonde_setting_type sonde_type_RATE = {parse_rate, "auto, or a number"};
const sonde_setting_type sonde_type_SIZE = {parse_size, "a size such as 512K, 64M or 1G"};
const sonde_setting_type sonde_type_DURATION = {parse_duration, "a duration such as 90s, 15m, 1.5h or 7d"};
const sonde_setting_type sonde_type_SHARE = {parse_share, "auto, or a share such as 0.1 or 10%"};
const sonde_setting_type sonde_type_PROBES = {
	parse_probes, "some of time, alloc, heap, exceptions, timeline, operations and retained"};
const sonde_setting_type sonde_type_TRIGGER = {parse_trigger, "auto, signal or interrupt"};
const sonde_setting_type sonde_type_LEVEL = {parse_level, "off, error, warning or info"};
