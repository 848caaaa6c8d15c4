#include "store/owner.h"

#include <ctype.h>
#include <string.h>

typedef struct {
	const char *directory;
	const char *title;
	int components; /* after the directory, that name the owner */
	bool capital; /* MediaWiki's convention, which tells its directories from others of these common names */
	bool package;
} owner_rule;

/* The first that fits wins: a plugin answers for the packages that it bundles. */
static const owner_rule rules[] = {
	{"/wp-content/plugins/", "plugin ", 1, false, false},
	{"/wp-content/mu-plugins/", "plugin ", 1, false, false},
	{"/wp-content/themes/", "theme ", 1, false, false},
	{"/app/plugins/", "plugin ", 1, false, false},
	{"/app/mu-plugins/", "plugin ", 1, false, false},
	{"/app/themes/", "theme ", 1, false, false},
	{"/wp-includes/", "WordPress", 0, false, false},
	{"/wp-admin/", "WordPress", 0, false, false},
	{"/modules/contrib/", "module ", 1, false, false},
	{"/modules/custom/", "module ", 1, false, false},
	{"/vendor/", "", 2, false, true},
	{"/extensions/", "extension ", 1, true, false},
	{"/extensions-core/", "extension ", 1, true, false},
	{"/skins/", "skin ", 1, true, false},
	{"/usr/share/php/", "", 1, false, true},
};

/* The length of the first `count` components, but without a file's name unless nothing else is there. */
static size_t leading_components(const char *path, int count)
{
	size_t length = count ? strcspn(path, "/") : 0;
	while (--count > 0 && path[length] && strchr(path + length + 1, '/')) {
		length += 1 + strcspn(path + length + 1, "/");
	}
	return length;
}

bool owner_is_package(const profile *p, string_id file)
{
	for (const owner_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
		if (rule->package && strstr(profile_string(p, file), rule->directory)) {
			return true;
		}
	}
	return false;
}

/* The rule that fits, and where its directory is in the path. */
static const owner_rule *find_rule(const char *path, const char **found)
{
	for (const owner_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
		const char *rest = (*found = strstr(path, rule->directory)) ? *found + strlen(rule->directory) : NULL;
		if (rest && (!rule->capital || (isupper((unsigned char) *rest) && strchr(rest, '/')))) {
			return rule;
		}
	}
	return NULL;
}

bool owner_is_library(const profile *p, string_id file)
{
	const char *found;
	const owner_rule *rule = find_rule(profile_string(p, file), &found);
	return rule && (!rule->components || owner_is_package(p, file));
}

const char *owner_own_path(const char *path)
{
	const char *found;
	return find_rule(path, &found) ? found : NULL;
}

string_id owner_of(profile *p, string_id file)
{
	const char *found;
	const owner_rule *rule = find_rule(profile_string(p, file), &found);
	if (!rule) {
		return profile_add_string(p, "application");
	}
	const char *rest = found + strlen(rule->directory);
	if (rule->components == 2 && !strchr(rest, '/')) {
		rest = "composer"; /* vendor/autoload.php */
	}
	char *name = memory_printf("%s%.*s", rule->title, (int) leading_components(rest, rule->components), rest);
	string_id owner = profile_add_string(p, name);
	free(name);
	return owner;
}
