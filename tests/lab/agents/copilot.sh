#!/usr/bin/env bash
# Runs GitHub Copilot CLI against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

[[ ${LAB_TRUST:-1} == 0 ]] || complete_json "${COPILOT_HOME:-$home/.copilot}/config.json" \
    "{\"trustedFolders\": [$(folder_as_json)]}"

package=$(readlink -f "$LAB_BIN/copilot")
variables+=(
    "COPILOT_PKG_CACHE_HOME=${package%/node_modules/*}/unpacked"
    COPILOT_OFFLINE=true
    COPILOT_AUTO_UPDATE=false
    COPILOT_MODEL=mock
    COPILOT_PROVIDER_API_KEY=dummy
    "COPILOT_PROVIDER_BASE_URL=http://127.0.0.1:$port/v1"
)
launch copilot "$@"
