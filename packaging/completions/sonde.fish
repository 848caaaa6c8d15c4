# Fish completion for sonde. Verbs and options come from the command's own help.

function __sonde_verbs
    sonde --help | string replace -rf '^  ([a-z]+) +' '$1\t'
end

function __sonde_options
    sonde help (commandline -opc)[2] 2>/dev/null | string replace -rf '^ +(?:-[a-zA-Z], )?(--[a-z-]+).*' '$1'
end

complete -c sonde -f -n '__fish_use_subcommand; or __fish_seen_subcommand_from help' -a '(__sonde_verbs)'
complete -c sonde -n 'not __fish_use_subcommand; and string match -q -- "-*" (commandline -ct)' -a '(__sonde_options)'
complete -c sonde -x -n '__fish_seen_subcommand_from report diff export top' -s t -l type \
    -a 'wall cpu wait alloc alloc-count heap heap-peak exceptions operations io-read io-write retained'
complete -c sonde -x -n '__fish_seen_subcommand_from report' -l by -a 'function line file owner operation endpoint'
complete -c sonde -x -n '__fish_seen_subcommand_from export' -s f -l format \
    -a 'pprof folded speedscope trace callgrind otlp'
complete -c sonde -x -n '__fish_seen_subcommand_from agent doctor' -l to -a 'pyroscope datadog otlp'
