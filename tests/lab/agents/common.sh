# shellcheck shell=bash
# Sourced by each launch script, whose usage is: AGENT.sh HOME_DIR PORT [ARGS]
#
#   LAB_BIN    the folder that holds the agents (required)
#   LAB_PASS   names of variables to keep, beside PATH, TERM and tmux's
#   LAB_WRAP   a command to start the agent through, such as `tenter run`
#   LAB_TRUST  0 leaves the current folder untrusted
#
# A script adds what its agent needs to the config in HOME_DIR and keeps what is there.
set -euo pipefail

if [[ $# -lt 2 ]]; then
    echo "usage: $0 HOME_DIR PORT [ARGS]" >&2
    exit 2
fi
: "${LAB_BIN:?set LAB_BIN to the folder that holds the agents}"
mkdir -p "$1/tmp"
home=$(cd "$1" && pwd -P)
# shellcheck disable=SC2034 # The launch scripts read it.
port=$2
shift 2
variables=("HOME=$home" "TMPDIR=$home/tmp" LANG=C.UTF-8)

# Adds to the JSON file $1 what it lacks of the JSON $2. A file with comments is left as it is.
complete_json() {
    local old='{}' new
    mkdir -p "$(dirname "$1")"
    if [[ -s $1 ]]; then old=$(jq -c . "$1" 2>/dev/null) || return 0; fi
    new=$(jq -n --argjson old "$old" --argjson defaults "$2" \
        '$old * ($defaults * $old) | select(. != $old)')
    if [[ -n $new ]]; then printf '%s\n' "$new" >"$1"; fi
}

folder_as_json() {
    jq -n --arg folder "$(pwd -P)" '$folder'
}

# Becomes `AGENT ARGS`, with `variables` and those passed on as its whole environment.
launch() {
    local name wrapper
    PATH=$LAB_BIN:$PATH
    for name in PATH TERM TMUX TMUX_PANE ${LAB_PASS:-}; do
        if [[ -n ${!name+set} ]]; then variables+=("$name=${!name}"); fi
    done
    read -ra wrapper <<<"${LAB_WRAP:-}"
    exec env -i "${variables[@]}" ${wrapper[@]+"${wrapper[@]}"} "$@"
}
