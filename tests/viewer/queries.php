<?php

// Ten jobs. Even ones ask for 200 rows one by one, and odd ones make a query that fails and call a service.

declare(strict_types=1);

function views(PDO $db, int $post): int
{
    return (int) $db->query("SELECT views FROM posts WHERE id = $post")->fetchColumn();
}

$db = new PDO('sqlite::memory:', options: [PDO::ATTR_ERRMODE => PDO::ERRMODE_SILENT]);
$db->exec('CREATE TABLE posts (id INTEGER PRIMARY KEY, views INTEGER)');
for ($job = 0; $job < 10; $job++) {
    Sonde\begin_request($job % 2 ? '/cart' : '/post');
    if ($job % 2) {
        $db->query('SELECT total FROM missing');
        Sonde\with_operation('http', 'GET rates.example/v2/rates', fn() => usleep(30_000));
    } else {
        for ($post = 0; $post < 200; $post++) {
            views($db, $post);
        }
        usleep(30_000);
    }
    Sonde\end_request();
}
