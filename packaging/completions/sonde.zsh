#compdef sonde
# Verbs and options come from the command's own help.

local -a choices
local dashes=${words[(i)--]}

if [[ $words[2] == run ]] && ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
elif ((CURRENT == 2)) || [[ $words[2] == help ]]; then
	choices=(${(f)"$(sonde --help | sed -nE 's/^  ([a-z]+) +/\1:/p')"})
	_describe verb choices
else
	case $words[CURRENT-1],$PREFIX in
	-t,* | --type,*) compadd wall cpu wait alloc alloc-count heap heap-peak exceptions operations io-read io-write retained ;;
	-f,* | --format,*) compadd pprof folded speedscope trace callgrind otlp ;;
	--by,*) compadd function line file owner operation endpoint ;;
	--to,*) compadd pyroscope datadog otlp ;;
	*,-*) compadd -- $(sonde help $words[2] 2>/dev/null | sed -nE 's/^ +(-[a-zA-Z], )?(--[a-z-]+).*/\2/p') ;;
	*) _files ;;
	esac
fi
