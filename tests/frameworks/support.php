<?php

// Runs the applications in apps/ with the Composer package, as Composer installs it.

declare(strict_types=1);

/** Installs the package from its directory, with no network, and returns the autoloader's path. */
function installIntegrations(): string
{
    scratch('composer.json', json_encode([
        'require' => ['sonde/integrations' => '@dev'],
        'repositories' => [
            ['type' => 'path', 'url' => root('packaging/composer'), 'options' => ['symlink' => false]],
            ['packagist' => false],
        ],
    ]));
    $env = ['COMPOSER_HOME' => scratch('home'), 'COMPOSER_ALLOW_SUPERUSER' => 1, 'COMPOSER_DISABLE_NETWORK' => 1];
    run([program('composer'), 'install', '--no-interaction'], $env, cwd: scratch())->ok();
    return scratch('vendor/autoload.php');
}

/** Returns what the application printed, after checking that it prints the same without the extension. */
function runApp(string $app, string ...$arguments): string
{
    $autoloader = is_dir(scratch('vendor')) ? scratch('vendor/autoload.php') : installIntegrations();
    $command = ['-d', 'error_reporting=' . (E_ALL & ~E_DEPRECATED), '-d', 'display_errors=1',
        '-d', "auto_prepend_file=$autoloader", __DIR__ . "/apps/$app.php", ...$arguments];
    $without = run([php_binary(), ...$command], cwd: scratch())->ok();
    is_file(scratch('app.sonde')) && unlink(scratch('app.sonde'));
    $with = sonde('run', '-o', 'app.sonde', '--', php_binary(), ...$command)->ok();
    same($without->stdout, $with->stdout, 'the output with the extension');
    return $with->stdout;
}

/** Which of the applications' work_NAME functions ran under these labels, in alphabetical order. */
function workUnder(string ...$labels): array
{
    $filters = array_merge(...array_map(fn ($label) => ['--label', $label], $labels));
    preg_match_all('/\bwork_(\w+)/', sonde('export', '-f', 'folded', 'app.sonde', ...$filters)->stdout, $found);
    $names = array_unique($found[1]);
    sort($names);
    return $names;
}

/** Of the web requests and jobs that runApp() has recorded, in alphabetical order. */
function statusesByEndpoint(): array
{
    $statuses = array_column(sonde('report', '--json', 'app.sonde')->json()['slowest'], 'status', 'endpoint');
    ksort($statuses);
    return $statuses;
}

/** Runs a worker that leaks. Returns the figures that it printed, and its retainers by path. */
function leaksOf(string $app, bool $opcache, string ...$arguments): array
{
    $autoloader = is_dir(scratch('vendor')) ? scratch('vendor/autoload.php') : installIntegrations();
    $ini = ['extension' => built('sonde.so'), 'sonde.dir' => $spool = scratch('spool' . (int) $opcache),
        'opcache.enable_cli' => (int) $opcache, 'auto_prepend_file' => $autoloader,
        'error_reporting' => E_ALL & ~E_DEPRECATED];
    $options = array_map(fn ($name, $value) => "-d$name=$value", array_keys($ini), $ini);
    $figures = run([php_binary(), ...$options, __DIR__ . "/apps/$app.php", ...$arguments], cwd: scratch())->json();

    $report = sonde('report', '--json', $spool)->json();
    $rows = array_column($report['retainers'], null, 'path');
    within($figures['used'], $report['totals']['retained'], 1000, 'the heap');
    check(($rows['[unexplained]']['bytes'] ?? 0) < 0.05 * $figures['used'], 'the heap is explained');
    within(3, $report['retained_snapshots']['count'], 1, 'the snapshots, of which one was asked for');
    return [$figures, $rows];
}

/** The rows whose paths match, as one. */
function keptBy(array $rows, string $pattern): int
{
    return array_sum(array_map(fn ($path) => $rows[$path]['bytes'], preg_grep($pattern, array_keys($rows))));
}
