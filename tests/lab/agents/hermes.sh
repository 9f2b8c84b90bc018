#!/usr/bin/env bash
# Runs Hermes against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

dir=${HERMES_HOME:-$home/.hermes}
mkdir -p "$dir"
# Hooks live in this file too, so it is only appended to. The port comes from LAB_URL.
touch "$dir/config.yaml"
# Adds a top-level section unless the file already has one of that name.
section() {
    grep -q "^$1:" "$dir/config.yaml" || printf '\n%s: %s\n' "$1" "$2" >>"$dir/config.yaml"
}
# shellcheck disable=SC2016 # Hermes expands it.
section model '{ provider: custom, default: mock, base_url: "${LAB_URL}",'\
' api_key: dummy, context_length: 128000 }'
section model_catalog '{ enabled: false }'
section security '{ tirith_enabled: false, allow_lazy_installs: false }'
section approvals '{ mode: manual }'

variables+=("LAB_URL=http://127.0.0.1:$port/v1")
launch hermes "$@"
