#!/usr/bin/env bash
# Runs Qwen Code against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# The lab's settings have a file of their own, so the user's config is never touched.
cat >"$home/lab-qwen.json" <<JSON
{
  "\$version": 4,
  "security": { "auth": { "selectedType": "openai" } },
  "general": { "enableAutoUpdate": false },
  "privacy": { "usageStatisticsEnabled": false }
}
JSON

variables+=(
    "QWEN_CODE_SYSTEM_DEFAULTS_PATH=$home/lab-qwen.json"
    OPENAI_API_KEY=dummy
    OPENAI_MODEL=mock
    "OPENAI_BASE_URL=http://127.0.0.1:$port/v1"
)
launch qwen "$@"
