#!/usr/bin/env bash
# Runs Codex against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

dir=${CODEX_HOME:-$home/.codex}
mkdir -p "$dir"
config=$dir/config.toml
touch "$config"

# Top-level keys have to come before the first table, so they go in front.
default() {
    grep -q "^$1 *=" "$config" && return
    rest=$(cat "$config")
    printf '%s = %s\n%s\n' "$1" "$2" "$rest" >"$config"
}

# Append a table unless the file already has it.
table() {
    grep -qxF "[$1]" "$config" && return
    printf '\n[%s]\n' "$1" >>"$config"
    shift
    printf '%s\n' "$@" >>"$config"
}

default model '"lab"'
default model_provider "\"lab$port\""
default check_for_update_on_startup false
table "model_providers.lab$port" 'name = "lab"' "base_url = \"http://127.0.0.1:$port/v1\"" \
    'env_key = "LAB_API_KEY"' 'wire_api = "responses"' \
    'request_max_retries = 0' 'stream_max_retries = 0'
[[ ${LAB_TRUST:-1} == 0 ]] || table "projects.\"$(pwd -P)\"" 'trust_level = "trusted"'
table analytics 'enabled = false'
# Without its shared daemon, a run leaves no process behind.
table features 'daemon_auto_start = false' 'daemon_updates = false' 'plugins = false' 'apps = false'

# A home that is used again follows the port of this run.
rest=$(sed "s/^model_provider = \"lab[0-9]*\"/model_provider = \"lab$port\"/" "$config")
printf '%s\n' "$rest" >"$config"

variables+=(LAB_API_KEY=dummy)
launch codex "$@"
