<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** Finds tests, runs them one after another, and undoes what each left behind. */
final class Suite
{
    /** @var list<array{string, callable}> The tests of the file that is being loaded. */
    public static array $tests = [];
    /** @var list<callable> */
    public static array $cleanups = [];
    public static ?string $scratch = null;

    private static array $counts = ['ok' => 0, 'FAIL' => 0, 'skip' => 0];
    private static bool $finished = false;

    public static function main(array $arguments): int
    {
        $filter = '';
        $files = [];
        while (($argument = array_shift($arguments)) !== null) {
            if ($argument === '--filter' && $arguments) {
                $filter = array_shift($arguments);
            } elseif (file_exists($argument)) {
                $files[] = is_dir($argument) ? self::filesIn($argument) : [$argument];
            } else {
                fwrite(STDERR, "No such test file or directory: $argument\n");
                fwrite(STDERR, "Usage: php tests/run.php [DIR|FILE...] [--filter TEXT]\n");
                return 2;
            }
        }

        self::guard();
        foreach (array_unique(array_merge(...$files ?: [self::filesIn(dirname(__DIR__))])) as $file) {
            self::runFile($file, $filter);
        }
        self::$finished = true;
        printf("%d passed, %d failed, %d skipped\n", ...array_values(self::$counts));
        return self::$counts['FAIL'] === 0 && self::$counts['ok'] > 0 ? 0 : 1;
    }

    /** A directory that is removed when the current test ends. */
    public static function temporaryDirectory(): string
    {
        $path = realpath(sys_get_temp_dir()) . '/sonde-test-' . bin2hex(random_bytes(6));
        mkdir($path, 0755);
        self::$cleanups[] = static function () use ($path): void {
            $quoted = escapeshellarg($path);
            exec("rm -rf $quoted 2>/dev/null || { chmod -R u+rwX $quoted; rm -rf $quoted; }");
        };
        return $path;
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
            self::cleanUp();
            if (!self::$finished) {
                fwrite(STDERR, "The test run was cut short.\n");
                exit(1);
            }
        });
        if (function_exists('pcntl_signal')) {
            pcntl_async_signals(true);
            pcntl_signal(SIGINT, static fn () => exit(1));
            pcntl_signal(SIGTERM, static fn () => exit(1));
        }
    }

    private static function runFile(string $file, string $filter): void
    {
        self::$tests = [];
        try {
            (static fn () => require $file)();
        } catch (\Throwable $problem) {
            echo "$file\n";
            self::runTest('loading the file', static fn () => throw $problem);
            return;
        }
        $tests = array_filter(self::$tests, static fn (array $test): bool => stripos($test[0], $filter) !== false);
        echo $tests ? "$file\n" : '';
        foreach ($tests as [$name, $body]) {
            self::runTest($name, $body);
        }
    }

    private static function runTest(string $name, callable $body): void
    {
        $start = hrtime(true);
        [$verdict, $detail] = ['ok', ''];
        try {
            $body();
        } catch (Skip $skip) {
            [$verdict, $detail] = ['skip', $skip->getMessage()];
        } catch (\Throwable $problem) {
            [$verdict, $detail] = ['FAIL', self::describe($problem)];
        }
        self::cleanUp();
        self::$counts[$verdict]++;
        printf("  %-4s %6.2f s  %s\n", $verdict, (hrtime(true) - $start) / 1e9, $name);
        echo $detail === '' ? '' : preg_replace('/^/m', '         ', $detail) . "\n";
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
        while ($cleanup = array_pop(self::$cleanups)) {
            $cleanup();
        }
        self::$scratch = null;
    }
}
