#!/usr/bin/env bash
# Runs Grok Build against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

dir=${GROK_HOME:-$home/.grok}
mkdir -p "$dir"
grep -qs '^\[model.mock\]' "$dir/config.toml" || cat >>"$dir/config.toml" <<TOML

[cli]
auto_update = false

[models]
default = "mock"

[model.mock]
model = "mock"
base_url = "http://127.0.0.1:$port/v1"
env_key = "LAB_API_KEY"
context_window = 128000
TOML

variables+=(LAB_API_KEY=dummy)
if [[ ${LAB_TRUST:-1} == 0 ]]; then launch grok "$@"; else launch grok --trust "$@"; fi
