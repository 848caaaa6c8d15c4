<?php

// The Debian package's services and their history. No systemd runs here: a stand-in notes what it is told, and the
// units' commands are run by hand, as their user.

declare(strict_types=1);

use Sonde\Tests\Machine;

require_once __DIR__ . '/Machine.php';

const HISTORY = '/var/spool/sonde/history';
const AS_PHP = 'setpriv --reuid=4321 --regid=4321 --clear-groups';
const ENABLED = 'cd /etc/systemd/system; find . -name "sonde-*"';

/** A machine with /run/sonde.deb, which is not installed. It takes the checkout's build, to save the time of one. */
function machineWithPackage(): Machine
{
    $machine = new Machine();
    $machine->sh('
        mkdir build
        cp "$1/sonde" "$1/sonde.so" build
        make="make -o build/sonde -o build/sonde.so"
        printf "#!/bin/sh\nexec $make \"\$@\"\n" >/run/make
        chmod +x /run/make
        MAKE=/run/make packaging/debian/build build php-config
        mv build/*.deb /run/sonde.deb', built(''))->ok();
    return $machine;
}

/** Starts a unit's command as systemd would, with its user, umask and options. Its pid goes to /run/UNIT.pid. */
function startUnit(Machine $machine, string $name): void
{
    $machine->sh('
        value() { sed -n "s/^$1=-\?//p" "$unit"; }
        unit=/usr/lib/systemd/system/$1.service
        . "$(value EnvironmentFile)"
        state=$(value StateDirectory)
        [ -z "$state" ] || install -d -o "$(value User)" -m "$(value StateDirectoryMode)" "/var/lib/$state"
        mask=$(value UMask)
        umask "${mask:-0022}"
        cd /
        eval "exec setpriv --reuid=$(value User) --regid=$(value Group) --init-groups $(value ExecStart)" \
            >/dev/null 2>"/run/$1.log" &
        echo $! >"/run/$1.pid"', $name)->ok();
}

test('the package archives and serves as its own user, and a purge leaves nothing of that', function () {
    $machine = machineWithPackage();
    $needs = $machine->sh('dpkg-deb -f /run/sonde.deb Depends')->ok()->stdout;
    array_map(fn ($library) => contains($library, $needs), ['libsqlite3-0', 'libzstd1', 'libmicrohttpd12']);
    $machine->sh('dpkg -i /run/sonde.deb')->ok();
    same("sonde sonde 2750\n", $machine->sh('stat -c "%U %G %a" ' . HISTORY)->ok()->stdout);
    same("./multi-user.target.wants/sonde-archive.service\n", $machine->sh(ENABLED)->ok()->stdout);
    same('', $machine->sh('systemd-analyze verify /usr/lib/systemd/system/sonde-*.service 2>&1')->ok()->stdout);

    $machine->write('/var/www/job.php', '<?php Sonde\begin_request("invoice"); usleep(50000); Sonde\end_request();');
    $machine->sh(AS_PHP . ' php -d extension=sonde -d sonde.dir=/var/spool/sonde /var/www/job.php')->ok();
    $machine->sh('
        ip link set lo up
        echo \'SONDE_SERVE_OPTIONS="--listen 127.0.0.1:8123"\' >>/etc/default/sonde-serve')->ok();
    startUnit($machine, 'sonde-serve');
    $get = fn (string $path) => $machine->sh(
        'curl -sf -H "Authorization: Bearer $(cat /var/lib/sonde-serve/token)" "http://127.0.0.1:8123$1"',
        $path,
    )->stdout;
    eventually(fn () => str_contains($get('/metrics'), 'endpoint="invoice"'), 'the server counts the job');
    contains('Permission denied', $machine->sh(AS_PHP . ' cat /var/lib/sonde-serve/token')->exits(1)->stderr);

    startUnit($machine, 'sonde-archive');
    $asReader = 'setpriv --reuid=4322 --regid=4322 --groups=sonde sonde report --json "$1" | grep -q invoice';
    eventually(fn () => $machine->sh($asReader, HISTORY)->status === 0, 'the group can read the job in the history');
    $machine->sh('
        pid=$(cat /run/sonde-archive.pid)
        kill $pid
        while grep -qs archive /proc/$pid/cmdline; do sleep 0.05; done')->ok();
    same('', $machine->sh('cat /run/sonde-archive.log')->ok()->stdout, "the archiver's messages");
    $machine->sh(AS_PHP . ' ls ' . HISTORY)->exits(2);

    // The server's unit makes the spool read-only to it.
    $machine->sh('rm -r "$1/4321"; mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"', '/var/spool/sonde')->ok();
    contains('"invoice"', $get('/api/report'));
    $machine->sh('umount --lazy /var/spool/sonde')->ok();

    $machine->sh('dpkg -P sonde')->ok();
    same('', $machine->sh('find /etc /var/spool /var/lib /usr/lib/systemd -name "*sonde*"')->ok()->stdout);
});

test('installing starts the archiver, an upgrade restarts it unless it is disabled, and removal stops it', function () {
    $machine = machineWithPackage();
    // The stand-in takes the place of the whole of systemctl, and passes on what needs no running systemd.
    $machine->sh('mv /usr/bin/systemctl /usr/bin/systemctl.real; mkdir -p /run/systemd/system')->ok();
    $machine->write('/usr/bin/systemctl', '#!/bin/sh
        case "$*" in
        *is-active*) exit 3 ;;
        *is-enabled* | *preset* | disable*) exec systemctl.real --root=/ "$@" ;;
        *) echo "$@" | sed "s/--[a-z]* //g" >>/run/told ;;
        esac');
    $machine->write('/usr/sbin/policy-rc.d', '#!/bin/sh');
    $machine->sh('chmod +x /usr/bin/systemctl /usr/sbin/policy-rc.d')->ok();
    $told = fn (string $command) => array_values(
        preg_grep('/sonde/', explode("\n", $machine->sh(": >/run/told; $command >&2; cat /run/told")->ok()->stdout)),
    );

    $others = 'try-restart sonde-agent.service sonde-serve.service';
    same(['restart sonde-archive.service', $others], $told('dpkg -i /run/sonde.deb'), 'at installation');
    same(['restart sonde-archive.service', $others], $told('dpkg -i /run/sonde.deb'), 'at an upgrade');
    $machine->sh('systemctl disable sonde-archive.service')->ok();
    same([$others], $told('dpkg -i /run/sonde.deb'), 'at an upgrade with the archiver disabled');
    same('', $machine->sh(ENABLED)->ok()->stdout);
    same(['stop sonde-agent.service sonde-archive.service sonde-serve.service'], $told('dpkg -r sonde'));
    $machine->sh('test -d ' . HISTORY)->ok();
});

test("what a user has put in the history's place is moved aside untouched, and a real one is kept", function () {
    $machine = machineWithPackage();
    $machine->sh('dpkg -i /run/sonde.deb; install -d -m 755 /var/victim; touch /var/victim/file')->ok();
    $configure = fn () => $machine->sh('dpkg-reconfigure -f noninteractive sonde')->ok()->stderr;
    $describe = fn (string $path) => $machine->sh('cd "$1"; stat -c "%n %U %G %a" . $(ls)', $path)->ok()->stdout;
    $victim = $describe('/var/victim');

    $traps = ['ln -s /var/victim', 'ln -s /var/nothing', 'mkdir', 'mkdir -m 777', 'touch', 'mkfifo'];
    foreach ($traps as $trap) {
        $before = $machine->sh('rm -r "$1"; ' . AS_PHP . " $trap \"\$1\"; stat -c '%i %u %a' \"\$1\"", HISTORY)->ok();
        $aside = matches('~It is now (\S+history\.aside-\w+);~', $configure(), "the message after '$trap'")[1];
        same($before->stdout, $machine->sh('stat -c "%i %u %a" "$1"', $aside)->ok()->stdout, "what '$trap' made");
        same(". sonde sonde 2750\n", $describe(HISTORY), "the history after '$trap'");
    }
    same($victim, $describe('/var/victim'));
    same('', $machine->sh('find /var/nothing /var/spool/sonde/.draft* 2>/dev/null || true')->stdout);

    $machine->sh('rm -r "$1"; mkdir -m 2750 "$1"; install -m 640 /dev/null "$1/store"', HISTORY)->ok();
    same('', $configure() . $configure(), "the messages for a history of root's");
    same(". sonde sonde 2750\nstore sonde sonde 640\n", $describe(HISTORY));
});
