<?php

declare(strict_types=1);

use Sonde\Tests\Machine;

require_once __DIR__ . '/Machine.php';

const HOT_SCRIPT = '<?php
    function hot() { for ($i = 0; $i < 3000; $i++) { md5(str_repeat("x", 30000)); } }
    hot();
    echo "served";';

function machineWithScript(): Machine
{
    $machine = new Machine();
    $machine->write('/var/www/hot.php', HOT_SCRIPT);
    return $machine;
}

function checkProfiles(Machine $machine, string $sonde): void
{
    $result = $machine->sh('
        cd /var/www
        "$1" run -o hot.sonde -- php hot.php >&2
        "$1" export -f folded hot.sonde', $sonde);
    contains(';hot;md5 ', $result->ok()->stdout);
}

test('a clone builds, installs, profiles once the clone is gone, and uninstalls', function () {
    $machine = machineWithScript();
    $listing = 'find /usr/local/bin /usr/local/lib /usr/local/share /etc/php -name "*sonde*"';
    $before = $machine->sh($listing)->ok()->stdout;
    $machine->sh('make -j"$(nproc)"; make install; mv /run/sonde /run/gone')->ok();
    checkProfiles($machine, 'sonde');
    $machine->sh('cmp /usr/local/share/sonde/wordpress/sonde.php /run/gone/packaging/wordpress/sonde.php')->ok();
    $machine->sh('cmp /usr/local/share/sonde/prometheus/alerts.yml /run/gone/packaging/prometheus/alerts.yml')->ok();
    $units = 'cd /usr/local/lib/systemd/system; systemd-analyze verify ./sonde-*.service 2>&1; echo sonde-*';
    same("sonde-agent.service sonde-archive.service sonde-serve.service\n", $machine->sh($units)->ok()->stdout);

    $page = $machine->sh('LC_ALL=C MANWIDTH=200 man --warnings sonde')->ok();
    same('', $page->stderr);
    contains('Usage: sonde boost [--hz N]', $page->stdout);

    $complete = fn (string ...$words) => $machine->sh('bash -c \'
        . /usr/local/share/bash-completion/completions/sonde
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _sonde sonde "${@: -1}" "${@: -2:1}"
        echo -n "${COMPREPLY[@]}"\' bash sonde "$@"', ...$words)->ok()->stdout;
    same('boost', $complete('bo'));
    same('--stop', $complete('boost', '--s'));
    same('heap heap-peak', $complete('export', '-t', 'he'));

    $machine->sh('mv gone sonde; cd sonde; make uninstall')->ok();
    same('', $machine->sh('git status --porcelain')->ok()->stdout, 'what the build left for Git to see');
    $machine->sh('make install PREFIX=/opt/sonde DESTDIR="/run/a stage"')->ok();
    same($before, $machine->sh($listing)->ok()->stdout);
    checkProfiles($machine, '/run/a stage/opt/sonde/bin/sonde');
    $machine->sh('make uninstall PREFIX=/opt/sonde DESTDIR="/run/a stage"')->ok();
    same('', $machine->sh('find "/run/a stage" -type f')->ok()->stdout);
});

test('phpize builds the extension from ext/ alone, without the libraries of the command', function () {
    $machine = machineWithScript();
    $manifest = json_decode(file_get_contents(root('composer.json')), true)['php-ext'];
    $machine->sh('
        rm -rf /usr/include/zlib.h /usr/include/*/curl /usr/include/jansson.h /usr/include/xxhash.h
        cp -r "$1" /run/alone
        cd /run/alone
        phpize
        ./configure
        make -j"$(nproc)"
        make install', $manifest['build-path'])->ok();
    $needed = $machine->sh('readelf -d "$(php-config --extension-dir)/$1.so"', $manifest['extension-name'])->ok();
    preg_match_all('/NEEDED.*\[(\w+)/', $needed->stdout, $libraries);
    same([], array_diff($libraries[1], ['libc', 'libm', 'librt', 'libpthread', 'libdl', 'ld']));
    foreach ($manifest['configure-options'] as $option) {
        contains("--{$option['name']}", $machine->sh('/run/alone/configure --help')->ok()->stdout);
    }

    $machine->sh('install "$1" /usr/local/bin/sonde', built('sonde'))->ok();
    checkProfiles($machine, 'sonde');
});

test('Composer accepts both manifests', function () {
    $validate = fn (string ...$arguments) => run(
        [program('composer'), 'validate', '--no-interaction', ...$arguments],
        ['COMPOSER_HOME' => scratch(), 'COMPOSER_ALLOW_SUPERUSER' => 1, 'COMPOSER_DISABLE_NETWORK' => 1],
    );
    $validate('--strict', root('packaging/composer/composer.json'))->ok();
    // Debian 12's Composer is older than PIE, and so objects to its key. It must object to nothing else.
    $result = $validate('--no-check-publish', root('composer.json'))->ok();
    same([], preg_grep('/^- (?!The property php-ext is not defined)/', explode("\n", $result->stderr)));
});

test('the Debian package profiles every FPM pool and nothing else, and leaves PHP working', function () {
    $machine = machineWithScript();
    $version = implode('.', array_slice(explode('.', $machine->sh('php-config --version')->ok()->stdout), 0, 2));
    $fpm = basename(program("php-fpm$version"));
    $machine->write("/etc/php/$version/fpm/pool.d/other.conf", implode("\n", [
        '[other]', 'user = nobody', 'group = nogroup', 'listen = /run/php/other.sock', 'pm = static',
        'pm.max_children = 1',
    ]));
    $restart = fn () => $machine->sh('
        mkdir -p /run/php
        if [ -e "/run/php/php$2-fpm.pid" ]; then
            kill "$(cat "/run/php/php$2-fpm.pid")"
            while [ -e "/run/php/php$2-fpm.pid" ]; do sleep 0.1; done
        fi
        "$1" --daemonize', $fpm, $version)->ok();
    $request = fn (string $socket) => contains('served', $machine->sh(
        'SCRIPT_FILENAME=/var/www/hot.php REQUEST_METHOD=GET REQUEST_URI="/$1" \
            cgi-fcgi -bind -connect "/run/php/$1.sock"',
        $socket,
    )->ok()->stdout);
    $modules = fn (string $php) => $machine->sh('"$1" -m 2>&1', $php)->ok()->stdout;
    $before = [$modules('php'), $modules($fpm)];

    $machine->sh('make deb; cp build/*.deb /run/sonde.deb; cd /run; rm -rf sonde; dpkg -i sonde.deb')->ok();
    same('', $machine->sh('dpkg --verify sonde')->ok()->stdout);
    contains('Plugin Name: Sonde', $machine->sh('cat /usr/share/sonde/wordpress/sonde.php')->ok()->stdout);
    $restart();
    $request("php$version-fpm");
    $request('other');
    $top = fn () => $machine->sh('sonde top /var/spool/sonde')->stdout;
    eventually(fn () => str_contains($text = $top(), 'GET /other') && str_contains($text, 'GET /php'), 'top has both');
    same(
        "sonde 2750\nsonde 640\n",
        $machine->sh('stat -c "%G %a" /var/spool/sonde/* /var/spool/sonde/*/*.sonde | sort -u')->ok()->stdout,
    );
    $asUser = 'setpriv --reuid=4321 --regid=4321 $1 sonde export -f folded /var/spool/sonde';
    contains(';hot;md5 ', $machine->sh($asUser, '--groups=sonde')->ok()->stdout);
    contains('Permission denied', $machine->sh($asUser, '--clear-groups')->exits(1)->stderr);
    $doctor = $machine->sh('sonde doctor')->ok()->stdout;
    contains('pool other', $doctor);
    contains('phpenmod', $doctor);

    // Debian enables some modules everywhere when PHP is upgraded.
    $machine->sh("dpkg-reconfigure -f noninteractive php$version-cli; dpkg -i sonde.deb")->ok();
    same($before[0], $modules('php'));
    checkProfiles($machine, 'sonde');
    $machine->sh('setpriv --reuid=4321 --regid=4321 --clear-groups \
        php -d extension=sonde -d sonde.dir=/var/spool/sonde /var/www/hot.php; ls /var/spool/sonde/4321/*.sonde')->ok();

    $machine->sh('phpenmod -s cli sonde; dpkg -r sonde')->ok();
    same($before, [$modules('php'), $modules($fpm)]);
    $restart();
    $request('other');
    $machine->sh('dpkg -i sonde.deb')->ok();
    contains("\nsonde\n", $modules($fpm));
    $machine->sh('dpkg -P sonde')->ok();
    same('', $machine->sh('find /etc /var/spool /var/lib/php /usr/bin /usr/lib/php -name "*sonde*"')->ok()->stdout);
});
