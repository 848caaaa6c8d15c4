<?php

// Reads lines of 60 bytes with fgets, and does nothing with them.

const LINES = 10000;

$file = tmpfile();
fwrite($file, str_repeat(str_repeat('x', 59) . "\n", LINES));
for ($read = 0; $read < (int) $argv[1]; $read += LINES) {
    rewind($file);
    while (fgets($file) !== false) {
    }
}
