<?php

declare(strict_types=1);

namespace Sonde\Tests;

/**
 * A root directory into which only the command has been copied. Each command sees it through read-only mounts of its
 * own, with /proc, /tmp and /dev/null, and works in /scratch, which is the test's scratch directory.
 */
final class BareRoot
{
    private const ENTER = <<<'SH'
        root=$1 layers=$2 work=$3
        shift 3
        mount -t overlay overlay -o "lowerdir=$layers" "$root"
        mount -t proc proc "$root/proc"
        mount -t tmpfs tmpfs "$root/tmp"
        mount --bind /dev/null "$root/dev/null"
        mount --bind "$work" "$root/scratch"
        exec env -i PATH=/usr/local/bin:/usr/bin:/bin "$(command -v unshare)" --root "$root" --wd /scratch "$@"
        SH;

    private readonly string $added;
    private readonly array $enter;

    /** @param ?string $base With null, there is nothing else at all: no C library, no shell and no /etc. */
    public function __construct(?string $base)
    {
        [$this->added, $mounted] = [Suite::temporaryDirectory(), Suite::temporaryDirectory()];
        foreach (['proc', 'tmp', 'scratch'] as $directory) {
            mkdir("$this->added/$directory");
        }
        $this->write('/dev/null', '');
        $this->copy(\built('dist/sonde'), '/usr/local/bin/sonde');
        $layers = "$this->added:" . ($base ?? Suite::temporaryDirectory());
        $this->enter = [\program('unshare'), '--mount', 'sh', '-ec', self::ENTER, 'sh', $mounted, $layers, \scratch()];
    }

    public function write(string $path, string $content): void
    {
        is_dir($directory = dirname($this->added . $path)) || mkdir($directory, 0755, true);
        file_put_contents($this->added . $path, $content);
    }

    public function copy(string $from, string $path): void
    {
        $this->write($path, file_get_contents($from));
        chmod($this->added . $path, 0755);
    }

    /**
     * Adds a PHP as /opt/php/php, with its extension. Its libraries lie where only it looks, so the root stays as bare
     * for the command. Returns the words that start it.
     */
    public function addPhp(string $binary, string $extension): array
    {
        $linker = \matches('/interpreter: (.+)]/', \run([\program('readelf'), '-l', $binary])->ok()->stdout)[1];
        preg_match_all('~(\S+) => (/\S+)~', \run([$linker, '--list', $binary])->ok()->stdout, $libraries);
        $files = ['ld.so' => $linker, 'php' => $binary] + array_combine($libraries[1], $libraries[2]);
        foreach ($files as $name => $file) {
            $this->copy($file, '/opt/php/' . basename($name));
        }
        $this->copy($extension, '/usr/local/lib/sonde/sonde.so');
        return ['/opt/php/ld.so', '--library-path', '/opt/php', '/opt/php/php'];
    }

    public function start(string|int ...$argv): Process
    {
        return \start([...$this->enter, ...$argv]);
    }

    public function sonde(string|int ...$arguments): Result
    {
        return $this->start('sonde', ...$arguments)->wait();
    }

    public function serve(string ...$arguments): LiveServer
    {
        // The shift drops the path of the ordinary build.
        $command = implode(' ', array_map('escapeshellarg', [...$this->enter, 'sonde']));
        return new LiveServer($arguments, ['sh', '-c', "shift; exec $command \"\$@\"", 'sh']);
    }
}
