<?php

declare(strict_types=1);

require_once __DIR__ . '/support.php';

stream_resolve_include_path('Symfony/Bundle/FrameworkBundle/autoload.php') || skip('Symfony is not installed');

test('a Symfony request is named by its route, not by a fragment or an error page', function () {
    same('tea fragment', runApp('symfony', '/products/tea'));
    same(['inner', 'outside', 'page'], workUnder('endpoint=product_show'));
    same('500', runApp('symfony', '/crash'));
    same(['broken', 'outside'], workUnder('endpoint=crash'));
    same('404', runApp('symfony', '/wp-login.php'));
    same(['outside'], workUnder('endpoint=[no route]'));
});

test("under a worker's runtime, each call of the kernel is a request with its status", function () {
    foreach (['RR_MODE=http', 'APP_RUNTIME_MODE=web=1&worker=1'] as $variable) {
        putenv($variable);
        try {
            same('200 500 404 ', runApp('symfony', 'serve'));
        } finally {
            putenv(strtok($variable, '='));
        }
        same(['[no route]' => 404, 'crash' => 500, 'product_show' => 200], statusesByEndpoint());
        same(['inner', 'page'], workUnder('endpoint=product_show'));
        same(['broken', 'inner', 'page'], workUnder());
    }
});

test('each Messenger message is a request, and its labels end with it even when it fails', function () {
    same('1 handled, 1 rejected', runApp('symfony', 'consume'));
    same(['mail'], workUnder('endpoint=SendMail'));
    same(['broken'], workUnder('endpoint=Broken'));
    same(['broken'], workUnder('customer=7'));
    same(['broken', 'mail'], workUnder('queue=async'));
});

test("what a Messenger worker leaks is named, in a service and in Doctrine's identity map", function () {
    foreach ([false, true] as $opcache) {
        [$freed, $rows] = leaksOf('messenger_leaks', $opcache);
        $cache = $rows['App\main() $translator->translations[]'];
        within($freed['translations'], $cache['bytes'], 0.1 * $freed['translations'], 'the translations');
        same([3000, 'App\Translate'], [$cache['count'], $cache['endpoint']]);

        // The unit of work has each entity in several tables, which clear() empties together.
        within($freed['entities'], keptBy($rows, '/->unitOfWork->/'), 0.1 * $freed['entities'], 'the entities');
        $map = 'App\main() $entities->unitOfWork->identityMap[\'App\Article\'][]';
        same([3000, ['App\Article']], [$rows[$map]['count'], $rows[$map]['classes']]);
        same("{$map}->body", $rows['App\main() $entities->unitOfWork->originalEntityData[]']['shared_with']);
    }
});
