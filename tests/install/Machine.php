<?php

declare(strict_types=1);

namespace Sonde\Tests;

/**
 * A throwaway view of this machine, in which a test may install things: overlays on the system's directories, and
 * its own processes and network. Its working directory is a fresh clone of the checkout, with uncommitted changes.
 */
final class Machine
{
    private const SETUP = <<<'SH'
        layers=$1
        mount -t tmpfs tmpfs "$layers"
        for directory in etc usr var; do
            mkdir "$layers/$directory" "$layers/$directory.work"
            mount -t overlay overlay "/$directory" \
                -o "lowerdir=/$directory,upperdir=$layers/$directory,workdir=$layers/$directory.work"
        done
        mount -t tmpfs -o mode=755 tmpfs /run
        echo ready
        exec sleep infinity
        SH;

    private readonly int $holder;

    public function __construct()
    {
        if (trim(\run(['id', '-u'])->stdout) !== '0' || \run([\program('unshare'), '-mnpf', 'true'])->status !== 0) {
            \skip('private mounts need root');
        }
        foreach (['/bin', '/lib', '/sbin'] as $directory) {
            is_link($directory) || \skip("$directory is outside /usr, where the overlay would not cover it");
        }
        mkdir(\scratch('layers'));
        $unshare = ['unshare', '--mount', '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
        $process = \start([...$unshare, 'sh', '-ec', self::SETUP, 'sh', \scratch('layers')]);
        \defer(fn () => $process->stop(9));
        \eventually(fn () => $process->stdout() !== '' || !$process->running(), 'the overlays are mounted');
        \same("ready\n", $process->stdout(), "the setup's output ({$process->stderr()})");
        $this->holder = (int) file_get_contents("/proc/$process->pid/task/$process->pid/children");

        $this->sh('
            git init -q /run/origin
            git -c safe.directory="$1" -C "$1" ls-files -z --cached --others --exclude-standard |
                tar -C "$1" --null -T - --ignore-failed-read -c | tar -C /run/origin -x --no-same-owner
            git -C /run/origin add -A
            git -C /run/origin -c user.name=test -c user.email=test@example.org commit -qm snapshot
            git clone -q file:///run/origin /run/sonde', \root())->ok();
    }

    /** Runs a shell script, which stops at its first failing command, in the clone. */
    public function sh(string $script, string ...$arguments): Result
    {
        $path = 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin';
        $enter = ['nsenter', '--target', $this->holder, '--mount', '--net', '--pid', 'env', '-i', $path, 'HOME=/run'];
        $script = "cd /run; [ ! -d sonde ] || cd sonde; $script";
        return \run([...$enter, 'sh', '-ec', $script, 'sh', ...$arguments], timeout: 900);
    }

    public function write(string $path, string $content): void
    {
        $this->sh('mkdir -p "$(dirname "$1")"; printf %s "$2" >"$1"', $path, $content)->ok();
    }
}
