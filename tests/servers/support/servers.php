<?php

// Starts real servers on loopback, each from its own files in the test's scratch directory. They end with the test.

declare(strict_types=1);

use Sonde\Tests\Site;

require_once __DIR__ . '/../../ext/support/recorded.php';
require_once __DIR__ . '/Site.php';

const MEDIAWIKI = '/usr/share/mediawiki';
const APACHE_MODULES = '/usr/lib/apache2/modules';
const NOBODY = 65534;

/** Writes a script into the document root. The code may call the functions of WORK. */
function page(string $name, string $code): string
{
    return scratch("www/$name", '<?php ' . WORK . $code);
}

function ini_text(array $values): string
{
    $text = '';
    foreach ($values as $name => $list) {
        foreach ((array) $list as $value) {
            $text .= is_string($value) ? "$name = \"$value\"\n" : "$name = $value\n";
        }
    }
    return $text;
}

/** Makes a server's directory, with php.ini in it. Returns that and the spool's path. */
function server_files(?array $settings, array $ini, string $extension): array
{
    static $count = 0;
    $name = 'server' . ++$count;
    $spool = $settings['dir'] ?? scratch("$name/spool");
    $ini += [
        'zend_extension' => 'opcache',
        'opcache.file_update_protection' => 0,
        'opcache.lockfile_path' => scratch($name),
        'display_errors' => 0,
        'log_errors' => 1,
        'error_log' => scratch("$name/php.log", ''),
    ];
    chmod(scratch("$name/php.log"), 0666);
    if ($settings !== null) {
        $ini['extension'] = [...$ini['extension'] ?? [], $extension];
        foreach ($settings + ['dir' => $spool] as $setting => $value) {
            $ini["sonde.$setting"] = $value;
        }
    }
    scratch("$name/php.ini", ini_text($ini));
    is_dir(scratch('www')) || mkdir(scratch('www'));
    return [scratch($name), $spool];
}

/**
 * PHP-FPM behind nginx. A path that is no file goes to index.php. Under root, workers run as nobody unless told.
 *
 * @param ?array $settings Sonde's, for php.ini and without the prefix. With null, the extension is not loaded.
 * @param array $pools Directives by pool name.
 * @param array $wrapper A command that goes before FPM's.
 * @param int $controlTimeout Seconds that a reload gives a worker to end by itself. FPM's default is 0.
 */
function fpm(
    ?array $settings = [],
    array $ini = [],
    array $pools = ['www' => []],
    ?string $root = null,
    array $wrapper = [],
    int $controlTimeout = 10,
): Site {
    [$directory, $spool] = server_files($settings, $ini, built('sonde.so'));
    $root ??= scratch('www');
    $user = fileowner($directory) === 0 ? ['user' => NOBODY, 'group' => NOBODY] : [];
    $config = "[global]\n" . ini_text(['error_log' => "$directory/server.log"])
        . ini_text(['process_control_timeout' => $controlTimeout]);
    $servers = '';
    $ports = [];
    foreach ($pools as $name => $directives) {
        $config .= "[$name]\n" . ini_text($directives + $user + [
            'listen' => "$directory/$name.sock",
            'listen.mode' => '0666',
            'pm' => 'static',
            'pm.max_children' => 1,
            'catch_workers_output' => 'yes',
        ]);
        $ports[$name] = free_port();
        $servers .= nginx_server($ports[$name], $root, "$directory/$name.sock");
    }
    file_put_contents("$directory/fpm.conf", $config);

    $fpm = [program('php-fpm' . php_minor()), '-FR', '-y', "$directory/fpm.conf", '-c', "$directory/php.ini"];
    $site = new Site(start([...$wrapper, ...$fpm], ['PHP_INI_SCAN_DIR' => '']), $directory, $ports, $spool);
    start_nginx($directory, "access_log off;\n$servers");
    eventually(fn () => str_contains($site->log(), 'ready to handle') || !$site->master->running(), 'FPM is ready');
    contains('ready to handle', $site->log(), "FPM's log");
    array_map(wait_for_port(...), $ports);
    return $site;
}

/** $http is the inside of its block `http`. */
function start_nginx(string $directory, string $http): void
{
    $temporary = '';
    foreach (['client_body', 'fastcgi', 'proxy', 'uwsgi', 'scgi'] as $kind) {
        $temporary .= "{$kind}_temp_path $directory/$kind;\n";
    }
    // Root would give the temporary directories to nobody, who does not exist in the soak test's namespace.
    file_put_contents("$directory/nginx.conf", "daemon off;\nmaster_process off;\npid $directory/nginx.pid;\n"
        . "user root;\nevents {}\nhttp {\n$temporary$http}\n");
    start([program('nginx'), '-e', "$directory/nginx.log", '-c', "$directory/nginx.conf"]);
}

function nginx_server(int $port, string $root, string $socket): string
{
    $parameters = '';
    $names = ['query_string', 'request_method', 'content_type', 'content_length', 'request_uri', 'server_protocol',
        'remote_addr', 'server_name', 'server_port', 'document_root'];
    foreach ($names as $name) {
        $parameters .= '    fastcgi_param ' . strtoupper($name) . " \$$name;\n";
    }
    return <<<CONFIG
        server {
          listen 127.0.0.1:$port;
          root $root;
          location / { try_files \$uri /index.php?\$args; }
          location ~ \\.php$ {
            fastcgi_pass unix:$socket;
            fastcgi_param SCRIPT_FILENAME \$document_root\$fastcgi_script_name;
            fastcgi_param SCRIPT_NAME \$fastcgi_script_name;
        $parameters  }
        }

        CONFIG;
}

/** Apache with mod_php: Debian's under the MPM `prefork`, or a ZTS build under `event`. */
function apache(string $mpm, array $directives = [], ?array $settings = []): Site
{
    $threaded = $mpm !== 'prefork';
    $module = $threaded ? (string) getenv('SONDE_TEST_ZTS_MODULE') : APACHE_MODULES . '/libphp' . php_minor() . '.so';
    is_file($module) || skip("there is no PHP module for the $mpm MPM");
    [$directory, $spool] = server_files($settings, [], built($threaded ? 'php-8.4-zts/sonde.so' : 'sonde.so'));
    $port = free_port();
    $lines = [
        "ServerRoot $directory",
        "DefaultRuntimeDir $directory",
        'ServerName 127.0.0.1',
        "Listen 127.0.0.1:$port",
        'PidFile apache.pid',
        'ErrorLog server.log',
        "LoadModule mpm_{$mpm}_module " . APACHE_MODULES . "/mod_mpm_$mpm.so",
        'LoadModule authz_core_module ' . APACHE_MODULES . '/mod_authz_core.so',
        'LoadModule dir_module ' . APACHE_MODULES . '/mod_dir.so',
        "LoadModule php_module $module",
        "PHPIniDir $directory",
        ...(fileowner($directory) === 0 ? ['User #' . NOBODY, 'Group #' . NOBODY] : []),
        'DocumentRoot ' . scratch('www'),
        'FallbackResource /index.php',
        '<FilesMatch "\.php$">',
        'SetHandler application/x-httpd-php',
        '</FilesMatch>',
        ...$directives,
    ];
    file_put_contents("$directory/apache.conf", implode("\n", $lines) . "\n");

    $master = start([program('apache2'), '-DFOREGROUND', '-f', "$directory/apache.conf"], ['PHP_INI_SCAN_DIR' => '']);
    $site = new Site($master, $directory, ['www' => $port], $spool);
    eventually(fn () => str_contains($site->log(), 'resuming normal') || !$master->running(), 'Apache is ready');
    contains('resuming normal', $site->log(), "Apache's log");
    return $site;
}

/** What the php.ini of a site from scripts/make-wiki or scripts/make-wordpress loads. */
function extensions_in(string $directory): array
{
    return str_replace('extension=', '', file("$directory/php.ini", FILE_IGNORE_NEW_LINES));
}

/** A new MediaWiki under FPM. Its article is /index.php?title=Sample. */
function mediawiki(?array $settings = [], array $pool = []): Site
{
    is_dir(MEDIAWIKI) || skip('MediaWiki is not installed');
    is_dir(scratch('wiki')) || run([root('scripts/make-wiki'), scratch('wiki')], timeout: 180)->ok();
    $pool += ['env[MW_CONFIG_FILE]' => scratch('wiki/LocalSettings.php')];
    return fpm($settings, ['extension' => extensions_in(scratch('wiki'))], ['www' => $pool], MEDIAWIKI);
}
