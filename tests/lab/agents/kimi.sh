#!/usr/bin/env bash
# Runs Kimi Code against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

if [[ ${LAB_TRUST:-1} != 0 ]]; then
    name=$(basename "$(pwd -P)" | tr '[:upper:]' '[:lower:]')
    digest=$(printf %s "$(pwd -P)" | sha256sum)
    complete_json "${KIMI_CODE_HOME:-$home/.kimi-code}/workspace-trust/wd_${name}_${digest:0:12}" \
        "{\"root\": $(folder_as_json), \"trustedAt\": 1}"
fi

variables+=(
    KIMI_MODEL_NAME=mock
    KIMI_MODEL_API_KEY=dummy
    KIMI_MODEL_PROVIDER_TYPE=openai
    "KIMI_MODEL_BASE_URL=http://127.0.0.1:$port/v1"
    KIMI_CODE_NO_AUTO_UPDATE=1
    KIMI_DISABLE_TELEMETRY=1
)
# With -p it asks nothing, and rejects the flag that says so.
if [[ ${1:-} == --auto && " $* " == *" -p "* ]]; then shift; fi
launch kimi "$@"
