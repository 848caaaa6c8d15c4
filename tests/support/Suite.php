<?php

declare(strict_types=1);

namespace Sonde\Tests;

/**
 * Finds tests, runs them, and undoes what each left behind. With --jobs, files first go to workers, and the tests that
 * call alone() then run here, one after another.
 */
final class Suite
{
    /** @var list<array{string, callable}> The tests of the file that is being loaded. */
    public static array $tests = [];
    /** @var list<callable> */
    public static array $cleanups = [];
    public static ?string $scratch = null;
    public static bool $isWorker = false;

    /** @var list<Outcome> */
    private static array $outcomes = [];
    private static bool $finished = false;

    /** @param list<string> $arguments */
    public static function main(array $arguments): int
    {
        $options = ['--filter' => '', '--jobs' => '1', '--worker' => ''];
        $files = [];
        while (($argument = array_shift($arguments)) !== null) {
            if (isset($options[$argument]) && $arguments) {
                $options[$argument] = array_shift($arguments);
            } elseif (file_exists($argument)) {
                $files[] = is_dir($argument) ? self::filesIn($argument) : [$argument];
            } else {
                return self::usage("No such test file or directory: $argument");
            }
        }
        ['--filter' => $filter, '--jobs' => $jobs, '--worker' => $report] = $options;
        if (!preg_match('/^[1-9]\d*$/D', $jobs)) {
            return self::usage("--jobs takes a number from 1, not '$jobs'");
        }
        $files = array_values(array_unique(array_merge(...$files ?: [self::filesIn(dirname(__DIR__))])));

        self::guard();
        if (self::$isWorker = $report !== '') {
            $postponed = self::runFile($files[0], $filter, heading: '');
            Worker::writeReport($report, self::$outcomes, $postponed);
        } elseif ($jobs > 1) {
            self::runInParallel($files, $filter, (int) $jobs);
        } else {
            array_map(static fn (string $file) => self::runFile($file, $filter, "$file\n"), $files);
        }
        self::$finished = true;
        return self::$isWorker ? 0 : self::conclude();
    }

    /** Holds Ctrl-C back, for work that would leave something behind if it were half done. */
    public static function uninterrupted(callable $work): mixed
    {
        $wasAsynchronous = function_exists('pcntl_async_signals') && pcntl_async_signals(false);
        try {
            return $work();
        } finally {
            if ($wasAsynchronous) {
                pcntl_async_signals(true);
                pcntl_signal_dispatch();
            }
        }
    }

    /** A directory that is removed when the current test ends. */
    public static function temporaryDirectory(): string
    {
        $path = realpath(sys_get_temp_dir()) . '/sonde-test-' . bin2hex(random_bytes(6));
        self::$cleanups[] = static function () use ($path): void {
            $quoted = escapeshellarg($path);
            exec("rm -rf $quoted 2>/dev/null || { chmod -R u+rwX $quoted; rm -rf $quoted; }");
        };
        mkdir($path, 0755);
        return $path;
    }

    private static function usage(string $problem): int
    {
        fwrite(STDERR, "$problem\nUsage: php tests/run.php [DIR|FILE...] [--filter TEXT] [--jobs N]\n");
        return 2;
    }

    private static function filesIn(string $directory): array
    {
        $directory = rtrim($directory, '/');
        return [...glob("$directory/*_test.php"), ...glob("$directory/*/*_test.php")];
    }

    /** Warnings fail a test, and neither exit() nor Ctrl-C leaves processes behind or looks like success. */
    private static function guard(): void
    {
        ini_set('memory_limit', '-1');
        error_reporting(E_ALL);
        set_error_handler(static function (int $level, string $message, string $file, int $line): bool {
            return error_reporting() & $level ? throw new \ErrorException($message, 0, $level, $file, $line) : false;
        });
        register_shutdown_function(static function (): void {
            self::onInterrupt(static fn () => null);
            self::cleanUp();
            if (!self::$finished) {
                fwrite(STDERR, "The test run was cut short.\n");
                exit(1);
            }
        });
        self::onInterrupt(static fn () => exit(1));
    }

    private static function onInterrupt(callable $handler): void
    {
        if (function_exists('pcntl_signal')) {
            pcntl_async_signals(true);
            foreach ([SIGHUP, SIGINT, SIGTERM] as $signal) {
                pcntl_signal($signal, $handler);
            }
        }
    }

    /** @param list<string> $files */
    private static function runInParallel(array $files, string $filter, int $jobs): void
    {
        $later = [];
        foreach (Worker::run($files, $filter, $jobs) as $worker) {
            [$output, $outcomes, $postponed] = $worker->report();
            array_push(self::$outcomes, ...$outcomes);
            if ($postponed === []) {
                echo $output === '' ? '' : "$worker->file\n$output";
            } else {
                $later[$worker->file] = [$output, $postponed];
            }
        }
        self::cleanUp();

        foreach (array_intersect($files, array_keys($later)) as $file) {
            [$output, $postponed] = $later[$file];
            // Held back until now, so that the file's lines stay together.
            echo $output === '' ? '' : "$file\n$output";
            self::runFile($file, $filter, $output === '' ? "$file\n" : '', $postponed);
        }
    }

    /**
     * @param string $heading Printed if there is anything to run.
     * @param ?list<int> $only The numbers of the tests to run, or null for all.
     * @return ?list<int> The same for those that were postponed.
     */
    private static function runFile(string $file, string $filter, string $heading, ?array $only = null): ?array
    {
        self::$tests = [];
        try {
            (static fn () => require $file)();
        } catch (Postponed) {
            return null;
        } catch (\Throwable $problem) {
            echo $heading;
            self::runTest($file, 'loading the file', static fn () => throw $problem);
            return [];
        }
        $tests = array_filter(self::$tests, static fn (array $test): bool => stripos($test[0], $filter) !== false);
        $tests = $only === null ? $tests : array_intersect_key($tests, array_flip($only));
        echo $tests ? $heading : '';
        return array_keys(array_filter($tests, static fn (array $test): bool => !self::runTest($file, ...$test)));
    }

    /** Returns false if the test was postponed. */
    private static function runTest(string $file, string $name, callable $body): bool
    {
        $start = hrtime(true);
        $detail = self::reasonToLeaveOut($file, $name);
        $verdict = $detail === '' ? 'ok' : 'out';
        try {
            $verdict === 'out' || $body();
        } catch (Postponed) {
            self::cleanUp();
            return false;
        } catch (Skip $skip) {
            [$verdict, $detail] = self::judgeSkip($skip->getMessage());
        } catch (\Throwable $problem) {
            [$verdict, $detail] = ['FAIL', self::describe($problem)];
        }
        self::cleanUp();
        self::$outcomes[] = $outcome = new Outcome($file, $name, $verdict, $detail, (hrtime(true) - $start) / 1e9);
        echo $outcome->lines();
        return true;
    }

    /**
     * SONDE_TEST_LEFT_OUT names a list in which each reason is followed by indented lines of the form `FILE: TEST`,
     * with the shell's wildcards. Returns '' for a test that it does not have.
     */
    private static function reasonToLeaveOut(string $file, string $name): string
    {
        $list = getenv('SONDE_TEST_LEFT_OUT');
        $reason = '';
        foreach ($list ? preg_grep('/^\s*[^#\s]/', file($list, FILE_IGNORE_NEW_LINES)) : [] as $line) {
            if ($line === ltrim($line)) {
                $reason = $line;
            } elseif (fnmatch(ltrim($line), basename($file) . ": $name")) {
                return $reason;
            }
        }
        return '';
    }

    /**
     * With SONDE_TEST_SKIPS, a skip fails unless its reason is a line of the list for the PHP under test.
     *
     * @return array{'skip'|'FAIL', string} The verdict and its detail.
     */
    private static function judgeSkip(string $reason): array
    {
        if (!($directory = getenv('SONDE_TEST_SKIPS'))) {
            return ['skip', $reason];
        }
        static $php = null;
        $code = 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION, PHP_ZTS ? "-zts" : "";';
        $php ??= \run([\php_binary(), '-n', '-r', $code])->ok()->stdout;
        $list = "$directory/$php.txt";
        return is_file($list) && in_array($reason, file($list, FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES), true)
            ? ['skip', $reason]
            : ['FAIL', "skipped for a reason that $list does not list:\n$reason"];
    }

    /** Repeats the failures, since the end of a long output may be all that is seen. Returns the exit status. */
    private static function conclude(): int
    {
        $of = static fn (string $verdict): array =>
            array_filter(self::$outcomes, static fn (Outcome $outcome): bool => $outcome->verdict === $verdict);
        echo $of('FAIL') ? "\nFailures:\n" : '';
        foreach ($of('FAIL') as $failure) {
            echo "$failure->file\n", $failure->lines();
        }
        printf("%d passed, %d failed, %d skipped", count($of('ok')), count($of('FAIL')), count($of('skip')));
        echo $of('out') ? ', ' . count($of('out')) . " left out\n" : "\n";
        return !$of('FAIL') && $of('ok') ? 0 : 1;
    }

    private static function describe(\Throwable $problem): string
    {
        $text = ($problem instanceof Failure ? '' : $problem::class . ': ') . $problem->getMessage();
        foreach ([['file' => $problem->getFile(), 'line' => $problem->getLine()], ...$problem->getTrace()] as $frame) {
            if (isset($frame['file']) && !preg_match('~/(Suite|assertions|run)\.php$~', $frame['file'])) {
                $text .= "\nat " . str_replace(\root() . '/', '', $frame['file']) . ":{$frame['line']}";
            }
        }
        return $text;
    }

    private static function cleanUp(): void
    {
        self::uninterrupted(static function (): void {
            while ($cleanup = array_pop(self::$cleanups)) {
                $cleanup();
            }
        });
        self::$scratch = null;
    }
}
