<?php

// Twig's templates by their own names and lines. TEST_TWIG names the autoloader of another Twig than Debian's.

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/names.php';

const TWIG_EXTENSIONS = ['ctype'];

/** Code that makes $twig, whose templates can call ask() and work(). $loader is PHP code too. */
function twig(bool $cached, ?string $loader = null): string
{
    $autoload = getenv('TEST_TWIG') ?: library('/usr/share/php/Twig/autoload.php');
    $loader ??= 'new Twig\Loader\FilesystemLoader(' . var_export(scratch('views'), true) . ')';
    $options = var_export(['cache' => $cached ? scratch('cache') : false, 'auto_reload' => true], true);
    return ASK . FILL . "error_reporting(E_ALL & ~E_DEPRECATED); require '$autoload';
        function work() { burn(100); usleep(100000); fill(4 << 20); try { throw new Error; } catch (Error) {} }
        \$twig = new Twig\\Environment($loader, $options);
        foreach (['ask', 'work'] as \$name) { \$twig->addFunction(new Twig\\TwigFunction(\$name, \$name)); }";
}

foreach ([[false, null], [false, 'off'], [true, null], [true, 'off'], [true, 'tracing']] as [$cached, $jit]) {
    $mode = ($cached ? 'with' : 'without') . ' its cache, ' . ($jit ? "opcache with JIT $jit" : 'no opcache');

    test("blocks, macros and embeds have their lines without their files, $mode", function () use ($cached, $jit) {
        scratch('views/base.twig', "<html>\n{{ ask(1) }}\n{% block body %}{% endblock %}\n");
        scratch('views/card.twig', "{% block text %}{% endblock %}\n");
        scratch('views/shop/list.twig', <<<'TWIG'
            {% extends "base.twig" %}
            {# A comment
               of two lines #}
            {% macro price(n) %}
                {{ ask(n) }}
            {% endmacro %}
            {% block body %}
                {% for item in 1..10 %}
                    {{ ask(2) }}
                {% endfor %}
                {{ _self.price(4) }}
                {% embed "card.twig" %}
                    {% block text %}
                        {{ ask(8) }}
                    {% endblock %}
                {% endembed %}
                {{ [16]|map(n => ask(n))|join }}
                {{ work() }}
            {% endblock %}
            TWIG);
        $code = twig($cached) . '$twig->render("shop/list.twig");';
        $profile = working($code, jit: $jit, extensions: TWIG_EXTENSIONS)->ok();
        run(['rm', '-rf', scratch('views'), scratch('cache')])->ok();

        // From Twig 3.9 on, a macro's body is a closure in it.
        $lines = template_lines($profile);
        $inMacro = $lines['macro(price)  shop/list.twig:5'] ?? $lines['{closure}  shop/list.twig:5'] ?? 0;
        same(4, $inMacro, shown($lines));
        same([
            'block(body)  shop/list.twig:11' => 4,
            'block(body)  shop/list.twig:12' => 8,
            'block(body)  shop/list.twig:17' => 16,
            'block(body)  shop/list.twig:9' => 20,
            'block(text)  shop/list.twig:14' => 8,
            'shop/list.twig:1' => 49,
            'shop/list.twig:12' => 8,
            'views/base.twig:2' => 1,
            'views/base.twig:3' => 48,
            'views/card.twig:1' => 8,
            '{closure}  shop/list.twig:17' => 16,
        ], array_filter($lines, fn ($site) => !preg_match('/:[45]$/', $site), ARRAY_FILTER_USE_KEY));

        foreach (['cpu', 'wait', 'alloc', 'exceptions'] as $type) {
            same(
                ['shop/list.twig > base.twig > shop/list.twig::block(body) > work'],
                array_keys(by_frames(known_stacks($profile, $type), '/\.twig|^work$/', '/work$/')),
                $type,
            );
        }
        $plain = implode("\n", array_keys($profile->stacks('operations')));
        matches('/__TwigTemplate_\w+::block_body/', $plain, 'what scripts get');
        lacks('.twig', $plain);
    });
}

test('like templates that take turns at one address in a worker are not confused', function () {
    scratch('views/a.twig', '{# #}{{ ask(1) }}');
    scratch('views/b.twig', "{#\n#}{{ ask(2) }}");
    $worker = new CgiWorker(twig(false) . '$twig->render("$_GET[t].twig");', extensions: TWIG_EXTENSIONS);
    for ($round = 0; $round < 10; $round++) {
        $worker->get('/?t=a');
        $worker->get('/?t=b');
    }
    $worker->spool->await(20);
    same(['views/a.twig:1' => 0.5, 'views/b.twig:2' => 1], template_lines($worker->spool), 'calls per request');
});

test("a template with no file has its name, and neither a template's text nor its data is recorded", function () {
    $loader = 'new Twig\Loader\ArrayLoader(["mail.twig" => "hunter2\n{{ ask(1) }}",
        "{{ ask(2) }} hunter2" => "{{ ask(2) }}"])';
    $profile = working(twig(false, $loader) . '$twig->enableDebug(); $twig->render("mail.twig", ["a" => "hunter2"]);
        $twig->render("{{ ask(2) }} hunter2");
        $twig->createTemplate("{{ ask(4) }} hunter2")->render();', extensions: TWIG_EXTENSIONS);
    keeps_secret($profile, 'hunter2');
    same(['mail.twig:2' => 1], template_lines($profile));
    same(7, array_sum(known_stacks($profile, 'operations')));
});

test('in a block with more lines than are kept, a line is right or unknown', function () {
    scratch('views/long.twig', "{{ ask(1) }}\n" . str_repeat("{{ a }}\n", 3000) . '{{ ask(2) }}');
    $profile = working(twig(true) . '$twig->render("long.twig");', extensions: TWIG_EXTENSIONS);
    same(['views/long.twig' => 1, 'views/long.twig:3002' => 2], template_lines($profile));
});

test('the page shows the lines of the very template that ran, and of no other', function () {
    scratch('views/a.twig', "first line\n{{ work() }}\n");
    $profile = working(twig(true) . '$twig->render("a.twig");', extensions: TWIG_EXTENSIONS)->ok();
    $page = function (string ...$options) use ($profile): string {
        sonde('report', '--html', 'a.html', '--source', ...$options, ...[$profile->spool])->ok();
        return file_get_contents(scratch('a.html'));
    };
    contains('[2,"{{ work() }}"]', $page());
    rename(scratch('views'), scratch('moved'));
    contains('[2,"{{ work() }}"]', $page('--map', scratch('views') . '=' . scratch('moved')));
    scratch('views/a.twig', "other line\n{{ work() }}\n");
    lacks('{{ work() }}', $page());
});

test('a template of generators is named, and classes that only look like templates do no harm', function () {
    $source = 'function getSourceContext() { return new Source("", "%s", %s); }';
    $fifo = scratch('fifo.twig');
    run(['mkfifo', $fifo])->ok();
    $classes = [
        sprintf($source, 'good.twig', '""') . 'function getDebugInfo() { return [900 => 9, 100 => 7]; }',
        sprintf($source, 'fifo.twig', "'$fifo'"),
        sprintf($source, 'packed.twig', '""') . 'function getDebugInfo() { return [5, 6, 7]; }',
        sprintf($source, 'keys.twig', '""') . 'function getDebugInfo() { return ["a" => 1, 100 => 2]; }',
        sprintf($source, 'values.twig', '""') . 'function getDebugInfo() { return [100 => -1, 99 => "a"]; }',
        sprintf($source, 'computed.twig', '""') . 'function getDebugInfo() { return $this->lines; }',
        sprintf($source, 'no path.twig', '17'),
        'function getSourceContext() { return new Source(name: "named.twig"); }',
        'function getSourceContext() {} function getDebugInfo() { yield; }',
        '',
    ];
    $code = ASK . str_repeat("\n", 100);
    foreach ($classes as $i => $methods) {
        $wait = $i === 0 ? 200000 : 20000;
        $code .= "class __TwigTemplate_$i { function doDisplay() { yield from \$this->block_a(); }
            function block_a() { yield ask(); usleep($wait); } $methods }
            iterator_to_array((new __TwigTemplate_$i)->doDisplay());";
    }
    $profile = profile(php_script($code));
    $sites = preg_replace('~^.*[ /]~', '', preg_grep('/^block/', array_keys(template_lines($profile))));
    sort($sites);
    same(['computed.twig', 'fifo.twig', 'good.twig:7', 'keys.twig', 'packed.twig', 'values.twig'], $sites);
    same(count($classes), array_sum(known_stacks($profile, 'operations')));
    check(folded_total(known_stacks($profile, 'wait'), 'good.twig::block(a)') > 0, 'the sampler names it too');
});

test("a finding has the template's line in the JSON too, beside the names that scripts rely on", function () {
    scratch('views/list.twig', "<ul>\n{% for i in 1..200 %}\n{{ query('sql', 'SELECT 1', 'time') }}\n{% endfor %}\n");
    $profile = working(twig(true) . '$twig->addFunction(new Twig\TwigFunction("query", "Sonde\with_operation"));
        $twig->render("list.twig");', extensions: TWIG_EXTENSIONS)->ok();
    $report = sonde('report', '--json', $profile->spool)->json();
    $finding = array_column($report['findings'], null, 'code')['repeated_operation'];
    same(['list.twig', scratch('views/list.twig'), 3], [$finding['function'], $finding['file'], $finding['line']]);
    contains('__TwigTemplate_', array_column($report['operations'], 'sites', 'text')['SELECT 1'][0]['function']);
});

test('a title or a text that stands for the name of a template without a file is not recorded', function () {
    $profile = working(twig(false, 'new Twig\Loader\ArrayLoader(["Your code is $argv[1]" => "{{ ask() }}"])') . '
        $twig->render("Your code is $argv[1]");
        $twig->createTemplate("{{ ask() }}", "$argv[1]@example.test")->render();
    ', arguments: ['hunter2'], extensions: TWIG_EXTENSIONS);
    keeps_secret($profile, 'hunter2');
    same(2, array_sum(known_stacks($profile, 'operations')));
});
