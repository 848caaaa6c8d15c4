# shellcheck shell=bash
# What the get-* scripts share. They source it.

cache=${SONDE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sonde}
mkdir -p "$cache"

# Held until the script ends. A second caller waits, or it would clear away the first one's unfinished work.
lock_cache() {
	exec {lock}>"$cache/lock-${1//[^0-9a-z.]/}"
	flock "$lock"
}

# The one that this machine already uses.
debian_mirror() {
	# shellcheck disable=SC2016 # apt's own syntax
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sort -u | grep -m 1 . ||
		{ echo "${0##*/}: there is no Debian mirror in apt's sources" >&2; exit 1; }
}
