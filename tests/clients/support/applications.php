<?php

// Debian's WordPress and MediaWiki on MariaDB, under FPM.

declare(strict_types=1);

use Sonde\Tests\Database;
use Sonde\Tests\Site;

require_once __DIR__ . '/../../servers/support/servers.php';
require_once __DIR__ . '/databases.php';

/**
 * Sets a site up in scratch('wordpress'), unless it is there. Its posts are /?p=10 to /?p=29.
 *
 * @param array<string, string> $plugins Their code, by the file's name.
 */
function make_wordpress(Database $database, array $plugins = []): string
{
    is_dir('/usr/share/wordpress') || skip('WordPress is not installed');
    $directory = scratch('wordpress');
    is_dir($directory) || run([root('scripts/make-wordpress'), $directory], $database->env(), timeout: 180)->ok();
    foreach ($plugins as $name => $code) {
        scratch("wordpress/www/wp-content/mu-plugins/$name", $code);
    }
    return $directory;
}

/** The must-use plugin that Sonde ships, for $plugins. */
function endpoint_plugin(): array
{
    return ['sonde.php' => file_get_contents(root('packaging/wordpress/sonde.php'))];
}

/** The further arguments are those of fpm(). */
function wordpress(Database $database, array $plugins = [], ?array $settings = [], array $pool = []): Site
{
    $directory = make_wordpress($database, $plugins);
    return fpm($settings, ['extension' => extensions_in($directory)], ['www' => $pool], "$directory/www");
}

function mediawiki_on(Database $database): Site
{
    is_dir(MEDIAWIKI) || skip('MediaWiki is not installed');
    run([root('scripts/make-wiki'), '--mariadb', scratch('wiki')], $database->env(), timeout: 180)->ok();
    return mediawiki();
}
