#include "store/owner.h"

#include <ctype.h>
#include <string.h>

typedef enum {
	ROLE_PLUGIN, /* extends a system, and answers for all that it calls */
	ROLE_CORE, /* of a system that is only ever extended */
	ROLE_PACKAGE,
} owner_role;

typedef struct {
	const char *directory; /* or, for a core, a file */
	const char *title;
	int components; /* after the directory, that name the owner */
	bool capital; /* MediaWiki's convention, which tells its directories from others of these common names */
	owner_role role;
} owner_rule;

/* The first that fits wins: a plugin answers for the packages that it bundles. */
static const owner_rule rules[] = {
	{"/wp-content/plugins/", "plugin ", 1, false, ROLE_PLUGIN},
	{"/wp-content/mu-plugins/", "plugin ", 1, false, ROLE_PLUGIN},
	{"/wp-content/themes/", "theme ", 1, false, ROLE_PLUGIN},
	{"/app/plugins/", "plugin ", 1, false, ROLE_PLUGIN},
	{"/app/mu-plugins/", "plugin ", 1, false, ROLE_PLUGIN},
	{"/app/themes/", "theme ", 1, false, ROLE_PLUGIN},
	{"/wp-includes/", "WordPress", 0, false, ROLE_CORE},
	{"/wp-admin/", "WordPress", 0, false, ROLE_CORE},
	{"/wp-blog-header.php", "WordPress", 0, false, ROLE_CORE},
	{"/wp-comments-post.php", "WordPress", 0, false, ROLE_CORE},
	{"/wp-cron.php", "WordPress", 0, false, ROLE_CORE},
	{"/wp-load.php", "WordPress", 0, false, ROLE_CORE},
	{"/wp-login.php", "WordPress", 0, false, ROLE_CORE},
	{"/wp-settings.php", "WordPress", 0, false, ROLE_CORE},
	{"/modules/contrib/", "module ", 1, false, ROLE_PLUGIN},
	{"/modules/custom/", "module ", 1, false, ROLE_PLUGIN},
	{"/vendor/", "", 2, false, ROLE_PACKAGE},
	{"/extensions/", "extension ", 1, true, ROLE_PLUGIN},
	{"/extensions-core/", "extension ", 1, true, ROLE_PLUGIN},
	{"/skins/", "skin ", 1, true, ROLE_PLUGIN},
	{"/usr/share/php/", "", 1, false, ROLE_PACKAGE},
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
		if (rule->role == ROLE_PACKAGE && strstr(profile_string(p, file), rule->directory)) {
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
	return rule && (rule->role == ROLE_CORE || owner_is_package(p, file));
}

bool owner_is_plugin(const profile *p, string_id file)
{
	const char *found;
	const owner_rule *rule = find_rule(profile_string(p, file), &found);
	return rule && rule->role == ROLE_PLUGIN;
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
		return profile_add_string(p, OWNER_APPLICATION);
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
