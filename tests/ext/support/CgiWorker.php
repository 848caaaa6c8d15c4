<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** One php-cgi that serves a script over FastCGI: a web worker that every build of PHP has. */
final class CgiWorker
{
    public readonly Process $process;
    public readonly Spool $spool;
    private readonly string $script;
    private readonly string $socket;

    /** The code may call the functions of WORK. */
    public function __construct(
        string $code,
        array $settings = [],
        array $ini = [],
        string $variant = '',
        array $extensions = [],
    ) {
        $this->script = \php_script(WORK . $code);
        $this->socket = "$this->script.sock";
        $settings += ['dir' => "$this->script.spool"];
        $this->spool = new Spool($settings['dir']);

        $ini += ['display_errors' => 0, 'log_errors' => 1];
        $command = \php_command($settings, ini: $ini, extensions: $extensions, variant: $variant);
        $command[0] = preg_replace('~php([^/]*)$~', 'php-cgi$1', $command[0]);
        is_file($command[0]) || \skip('this PHP has no php-cgi');
        $env = ['PHP_FCGI_MAX_REQUESTS' => 0, 'FAULTS' => \scratch()];
        $this->process = \start([...$command, '-b', $this->socket], $env);
        \eventually(fn () => @stream_socket_client("unix://$this->socket"), 'php-cgi listens');
    }

    /** Returns the body. $variables are added to CGI's, as in ['REQUEST_METHOD' => 'POST']. */
    public function get(string $url, array $variables = []): string
    {
        $variables += [
            'SCRIPT_FILENAME' => $this->script,
            'REQUEST_METHOD' => 'GET',
            'REQUEST_URI' => $url,
            'QUERY_STRING' => explode('?', $url, 2)[1] ?? '',
        ];
        $pairs = '';
        foreach ($variables as $name => $value) {
            $pairs .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
        }
        $record = fn (int $type, string $body) => pack('CCnnxx', 1, $type, 1, strlen($body)) . $body;
        $socket = stream_socket_client("unix://$this->socket");
        fwrite($socket, $record(1, pack('nx6', 1)) . $record(4, $pairs) . $record(4, '') . $record(5, ''));
        stream_socket_shutdown($socket, STREAM_SHUT_WR);

        $answer = stream_get_contents($socket);
        \check($answer !== '', "php-cgi answers (stderr: {$this->process->stderr()})");
        for ($at = 0, $output = ''; $at < strlen($answer); $at += 8 + $header['length'] + $header['padding']) {
            $header = unpack('x/Ctype/x2/nlength/Cpadding', $answer, $at);
            $output .= $header['type'] === 6 ? substr($answer, $at + 8, $header['length']) : '';
        }
        return explode("\r\n\r\n", $output, 2)[1];
    }
}
