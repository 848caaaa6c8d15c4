<?php

// Usage: php jobs.php SEED LOOPS
// 150 jobs of three kinds, for bench/diff_rates.php. The seed picks their mix, their sizes and which of them stall.

declare(strict_types=1);

function render(int $rows): void
{
    for ($text = '', $i = 0; $i < 200 * $rows; $i++) {
        $text = md5($text);
    }
}

function load_prices(PDO $db, int $rows): void
{
    while ($rows--) {
        $db->query("SELECT sum(price) FROM prices WHERE product = $rows")->fetchAll();
    }
}

function fetch_rates(): void
{
    usleep(mt_rand(20_000, 200_000));
}

mt_srand((int) $argv[1]);
$db = new PDO('sqlite::memory:');
$db->exec('CREATE TABLE prices AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
    SELECT i % 50 AS product, i AS price FROM n');
$lists = mt_rand(30, 70);
for ($job = 0; $job < 150; $job++) {
    $kind = mt_rand(1, 100) <= $lists ? 'list' : ['home', 'report'][mt_rand(0, 1)];
    Sonde\begin_request($kind);
    $rows = mt_rand(10, 30);
    if ($kind === 'list') {
        load_prices($db, $rows * (int) $argv[2]);
    }
    render($kind === 'report' ? 4 * $rows : $rows);
    if (mt_rand(1, 40) === 1) {
        fetch_rates();
    }
    Sonde\end_request();
}
