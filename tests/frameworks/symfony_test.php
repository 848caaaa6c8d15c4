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

test('each Messenger message is a request, and its labels end with it even when it fails', function () {
    same('1 handled, 1 rejected', runApp('symfony', 'consume'));
    same(['mail'], workUnder('endpoint=SendMail'));
    same(['broken'], workUnder('endpoint=Broken'));
    same(['broken'], workUnder('customer=7'));
    same(['broken', 'mail'], workUnder('queue=async'));
});
