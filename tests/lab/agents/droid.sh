#!/usr/bin/env bash
# Runs Droid against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

complete_json "${FACTORY_HOME_OVERRIDE:-$home}/.factory/settings.json" "$(
    cat <<JSON
{
  "customModels": [{ "model": "mock", "displayName": "mock",
      "provider": "generic-chat-completion-api",
    "baseUrl": "http://127.0.0.1:$port/v1", "apiKey": "dummy", "maxOutputTokens": 4096 }],
  "sessionDefaultSettings": { "model": "custom:mock-0" }
}
JSON
)"

variables+=(FACTORY_DROID_AUTO_UPDATE_ENABLED=false)
launch droid "$@"
