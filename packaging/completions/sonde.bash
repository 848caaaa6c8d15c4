# Bash completion for sonde. Verbs and options come from the command's own help.
# shellcheck shell=bash

_sonde() {
	local sonde=${1/#\~/$HOME} word=$2 previous=$3 verb=${COMP_WORDS[1]} choices='' i

	if [ "$verb" = run ]; then
		for ((i = 2; i < COMP_CWORD; i++)); do
			if [ "${COMP_WORDS[i]}" = -- ]; then
				declare -F _command_offset >/dev/null && _command_offset $((i + 1))
				return
			fi
		done
	fi
	if [ "$COMP_CWORD" = 1 ] || [ "$verb" = help ]; then
		choices="help $("$sonde" --help | sed -n 's/^  \([a-z]\{1,\}\) .*/\1/p')"
	else
		[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
		[ "$word" != = ] || word=''
		case $previous,$word in
		-t,* | --type,*) choices='wall cpu wait alloc alloc-count heap heap-peak exceptions operations io-read io-write retained' ;;
		-f,* | --format,*) choices='pprof folded speedscope trace callgrind otlp' ;;
		--by,*) choices='function line file owner operation endpoint' ;;
		--to,*) choices='pyroscope datadog otlp' ;;
		*,-*) choices=$("$sonde" help "$verb" 2>/dev/null | sed -nE 's/^ +(-[a-zA-Z], )?(--[a-z-]+).*/\2/p') ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _sonde sonde
