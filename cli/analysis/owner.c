#include "analysis/owner.h"

#include <ctype.h>
#include <string.h>

typedef struct {
	const char *directory;
	const char *title;
	int components; /* after the directory, that name the owner */
	bool capital; /* MediaWiki's convention, which tells its directories from others of these common names */
} owner_rule;

/* The first that fits wins: a plugin answers for the packages that it bundles. */
static const owner_rule rules[] = {
	{"/wp-content/plugins/", "plugin ", 1, false},
	{"/wp-content/mu-plugins/", "plugin ", 1, false},
	{"/wp-content/themes/", "theme ", 1, false},
	{"/app/plugins/", "plugin ", 1, false},
	{"/app/mu-plugins/", "plugin ", 1, false},
	{"/app/themes/", "theme ", 1, false},
	{"/wp-includes/", "WordPress", 0, false},
	{"/wp-admin/", "WordPress", 0, false},
	{"/modules/contrib/", "module ", 1, false},
	{"/modules/custom/", "module ", 1, false},
	{"/vendor/", "", 2, false},
	{"/extensions/", "extension ", 1, true},
	{"/extensions-core/", "extension ", 1, true},
	{"/skins/", "skin ", 1, true},
	{"/usr/share/php/", "", 1, false},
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

string_id owner_of(profile *p, const char *path)
{
	for (const owner_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
		const char *found = strstr(path, rule->directory);
		const char *rest = found ? found + strlen(rule->directory) : NULL;
		if (!rest || (rule->capital && !(isupper((unsigned char) *rest) && strchr(rest, '/')))) {
			continue;
		}
		if (rule->components == 2 && !strchr(rest, '/')) {
			rest = "composer"; /* vendor/autoload.php */
		}
		char *name = memory_printf("%s%.*s", rule->title, (int) leading_components(rest, rule->components), rest);
		string_id owner = profile_add_string(p, name);
		free(name);
		return owner;
	}
	return profile_add_string(p, "application");
}
