<?php

// The hooks, events and views of real frameworks.

declare(strict_types=1);

require_once __DIR__ . '/../ext/support/names.php';

const NO_DEPRECATIONS = ['error_reporting' => E_ALL & ~E_DEPRECATED];

/** Code that makes $views, Laravel's factory for the scratch directory's views. */
function blade(): string
{
    $autoload = library('/usr/share/php/Illuminate/autoload.php');
    [$views, $cache] = [scratch('resources/views'), dirname(scratch('storage/views/.keep', ''))];
    return ASK . "require '$autoload';
        use Illuminate\\View;
        \$app = new Illuminate\\Foundation\\Application();
        \$files = new Illuminate\\Filesystem\\Filesystem();
        \$engines = new View\\Engines\\EngineResolver();
        \$compiler = new View\\Compilers\\BladeCompiler(\$files, '$cache');
        \$engines->register('blade', fn () => new View\\Engines\\CompilerEngine(\$compiler));
        \$finder = new View\\FileViewFinder(\$files, ['$views']);
        \$views = new View\\Factory(\$engines, \$finder, new Illuminate\\Events\\Dispatcher());
        \$app->instance(Illuminate\\Contracts\\View\\Factory::class, \$views);
        \$app->instance('view', \$views);
        \$views->setContainer(\$app);
        (fn () => \$this->namespace = 'App\\\\')->call(\$app);";
}

function run_blade(string $code, ?string $jit = null): Sonde\Tests\Profile
{
    return working(blade() . $code, jit: $jit, ini: NO_DEPRECATIONS, extensions: ['tokenizer', 'ctype', 'mbstring']);
}

foreach ([null, 'off'] as $jit) {
    $mode = $jit ? 'with opcache' : 'without opcache';

    test("WordPress's actions and filters are named, in all four forms, $mode", function () use ($jit) {
        $plugins = library('/usr/share/wordpress/wp-includes/plugin.php');
        $profile = profile(php_script(ASK . ALL . "require '$plugins';" . '
            foreach (["init", "wp_head", "the_title", "pre_get_posts", "the_posts", "save_$argv[1]"] as $i => $hook) {
                add_filter($hook, fn () => ask($i + 1));
            }
            add_action("wp_head", fn () => apply_filters("the_title", ""));
            foreach (all("init", "wp_head", "save_$argv[1]") as $hook) { do_action($hook); }
            do_action_ref_array("pre_get_posts", [1]);
            apply_filters_ref_array("the_posts", [1]);'), ['hunter2'], jit: $jit);
        same([
            'apply_filters_ref_array(the_posts)' => 5,
            'do_action' => 6,
            'do_action(init)' => 1,
            'do_action(wp_head)' => 2,
            'do_action(wp_head) > apply_filters(the_title)' => 3,
            'do_action_ref_array(pre_get_posts)' => 4,
        ], by_frames(known_stacks($profile, 'operations'), '/^(do_action|apply_filters)/'));
        keeps_secret($profile, 'hunter2');
    });

    test("Laravel's events are named by their name or their class, $mode", function () use ($jit) {
        $autoload = library('/usr/share/php/Illuminate/autoload.php');
        $profile = profile(php_script(ASK . "require '$autoload';" . 'class Paid {}
            $events = new Illuminate\Events\Dispatcher();
            foreach (["order.sent", new Paid, "seen: $argv[1]"] as $i => $event) {
                $events->listen(is_object($event) ? $event::class : $event, fn () => ask($i + 1));
                $events->dispatch($event);
            }'), ['hunter2'], jit: $jit, ini: NO_DEPRECATIONS, extensions: ['mbstring']);
        $dispatch = 'Illuminate\Events\Dispatcher::dispatch';
        same(
            [$dispatch => 3, "$dispatch(Paid)" => 2, "$dispatch(order.sent)" => 1],
            by_frames(known_stacks($profile, 'operations'), '/::dispatch/'),
        );
        keeps_secret($profile, 'hunter2');
    });

    test("MediaWiki's hooks are named, $mode", function () use ($jit) {
        $wiki = dirname(library('/usr/share/mediawiki/autoload.php'));
        $profile = profile(php_script(ASK . ALL . "require '$wiki/vendor/autoload.php';
            use MediaWiki\\HookContainer as H;
            require '$wiki/includes/AutoLoader.php';" . '
            $services = new class implements Psr\Container\ContainerInterface {
                function get($id) {} function has($id): bool { return false; }
            };
            $factory = new Wikimedia\ObjectFactory\ObjectFactory($services);
            $hooks = new H\HookContainer(new H\StaticHookRegistry(), $factory);
            foreach (all("BeforePageDisplay", "ParserFirstCallInit") as $i => $hook) {
                $hooks->register($hook, fn () => ask($i + 1));
                $hooks->run($hook);
            }'), jit: $jit, ini: NO_DEPRECATIONS, extensions: ['mbstring']);
        $run = 'MediaWiki\HookContainer\HookContainer::run';
        same(
            ["$run(BeforePageDisplay)" => 1, "$run(ParserFirstCallInit)" => 2],
            by_frames(known_stacks($profile, 'operations'), '/::run/'),
        );
    });

    test("Blade's views have their names and lines, read where no view is, $mode", function () use ($jit) {
        scratch('resources/views/layout.blade.php', "<title>{{ ask(1) }}</title>\n@yield('body')\n");
        scratch('resources/views/components/badge.blade.php', "@props(['n'])\n\n{{ ask(\$n) }}\n{{ \$slot }}\n");
        scratch('resources/views/orders/row.blade.php', "<tr>\n{!! ask(32) !!}\n");
        scratch('resources/views/orders/list.blade.php', <<<'BLADE'
            @extends('layout')

            {{-- hunter2
                 {{ ask(2) }}
            --}}
            @section('body')
                {{ $title }}
                @foreach (range(1, 10) as $order)
                    {{ ask(2) }}
                @endforeach
                {{ ask(2) }}
                <x-badge :n="4">
                    {{
                        ask(8)
                    }}
                </x-badge>
                @if (ask(16)) hunter2 @endif
                @include('orders.row')
                @php
                    array_map(fn () => ask(64), [1]);
                    usleep(50000);
                @endphp
            @endsection
            BLADE);
        $profile = run_blade('$views->make("orders.list", ["title" => "hunter2"])->render();', $jit)->ok();
        sonde('report', '--html', 'a.html', '--source', $profile->spool)->ok();
        contains('[21,"        usleep(50000);"]', file_get_contents(scratch('a.html')));
        run(['rm', '-rf', scratch('resources'), scratch('storage')])->ok();

        same([
            'components/badge.blade.php:3' => 4,
            'orders/list.blade.php' => 5, // the layout and the component, which run where the view has no code
            'orders/list.blade.php:11' => 2,
            'orders/list.blade.php:14' => 8,
            'orders/list.blade.php:17' => 16,
            'orders/list.blade.php:18' => 32,
            'orders/list.blade.php:20' => 64,
            'orders/list.blade.php:9' => 20,
            'orders/row.blade.php:2' => 32,
            'views/layout.blade.php:1' => 1,
            '{closure}  orders/list.blade.php:20' => 64,
        ], template_lines($profile));
        check(folded_total(known_stacks($profile, 'wait'), 'orders/list.blade.php') > 0, 'the sampler names it too');
        lacks('blade.php', implode("\n", array_keys($profile->stacks('operations'))), 'what scripts get');
        keeps_secret($profile, 'hunter2');
    });
}

test('a view whose source is gone, or whose compiled file is not the one that runs, has no lines', function () {
    $gone = scratch('resources/views/gone.blade.php', "\n{{ unlink(\$path) }}{{ ask(1) }}\n");
    $rewrite = 'file_put_contents(__FILE__, PHP_EOL . file_get_contents(__FILE__))';
    scratch('resources/views/stale.blade.php', "\n{{ $rewrite }}\n{{ ask(2) }}\n");
    $profile = working(
        blade() . "\$views->make('gone', ['path' => '$gone'])->render(); \$views->make('stale')->render();",
        settings: ['probes' => 'operations'],
        ini: NO_DEPRECATIONS,
        extensions: ['tokenizer', 'ctype', 'mbstring'],
    );
    same(['views/gone.blade.php' => 1, 'views/stale.blade.php' => 2], template_lines($profile));
});

test('views that take turns at one address keep their own operations', function () {
    // Blade rewrites a view's compiled file each time, unless that is newer than its source.
    touch(scratch('resources/views/a.blade.php', '<p>{{ ask(1) }}</p>'), time() - 9);
    touch(scratch('resources/views/b.blade.php', '<b>{{ ask(2) }}</b>'), time() - 9);
    $profile = run_blade('for ($i = 0; $i < 50; $i++) foreach (["a", "b"] as $name) $views->make($name)->render();');
    same(['a.blade.php' => 50, 'b.blade.php' => 100], by_frames(known_stacks($profile, 'operations'), '/blade\.php$/'));
});
