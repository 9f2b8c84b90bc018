#!/usr/bin/env bash
# Runs Gemini CLI against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

dir=${GEMINI_CLI_HOME:-$home}/.gemini
complete_json "$dir/settings.json" '{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "model": {"name": "gemini-2.5-flash"},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}'
[[ ${LAB_TRUST:-1} == 0 ]] ||
    complete_json "$dir/trustedFolders.json" "{$(folder_as_json): \"TRUST_FOLDER\"}"

variables+=(GEMINI_API_KEY=dummy "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:$port")
launch gemini "$@"
