<?php

declare(strict_types=1);

require_once __DIR__ . '/support.php';

test('the fallbacks have the signatures of the extension', function () {
    $script = scratch('signatures.php', '<?php
        require $argv[1];
        $functions = preg_grep("/^sonde\\\\\\\\/", get_defined_functions()[$argv[2]]);
        sort($functions);
        foreach ($functions as $name) {
            $function = new ReflectionFunction($name);
            echo $name, " ", implode(" ", $function->getParameters()), " ", $function->getReturnType(), "\n";
        }');
    $file = root('packaging/composer/src/functions.php');
    $real = run([php_binary(), '-n', '-d', 'extension=' . built('sonde.so'), $script, $file, 'internal'])->ok()->stdout;
    contains('sonde\with_labels', $real);
    // Reflection spells a default of null in two ways.
    same($real, str_replace('= NULL', '= null', run([php_binary(), '-n', $script, $file, 'user'])->ok()->stdout));
});

test('an application runs without the extension, or with some of its functions disabled', function () {
    $script = scratch('app.php', '<?php
        require $argv[1];
        Sonde\begin_request("job");
        Sonde\set_endpoint("other");
        Sonde\set_label("a", null);
        Sonde\set_span(null, null);
        echo json_encode([Sonde\with_labels(["a" => "b"], fn () => 42), Sonde\flush(), Sonde\stats()]);
        Sonde\end_request();');
    $autoloader = installIntegrations();
    $disabled = ['-d', 'extension=' . built('sonde.so'), '-d', 'disable_functions=sonde\flush,sonde\stats'];
    foreach ([[], $disabled] as $options) {
        same('[42,false,[]]', run([php_binary(), '-n', ...$options, $script, $autoloader])->ok()->stdout);
    }
});
