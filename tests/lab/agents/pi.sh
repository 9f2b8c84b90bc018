#!/usr/bin/env bash
# Runs Pi against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

dir=${PI_CODING_AGENT_DIR:-$home/.pi/agent}
mkdir -p "$dir"
# Rewritten on each launch because it carries the port.
cat >"$dir/models.json" <<JSON
{
  "providers": {
    "lab": {
      "baseUrl": "http://127.0.0.1:$port/v1",
      "api": "openai-completions",
      "apiKey": "dummy",
      "models": [{ "id": "mock", "contextWindow": 128000, "maxTokens": 4096 }]
    }
  }
}
JSON
# Written once: a test may list extensions here.
[[ -e $dir/settings.json ]] || cat >"$dir/settings.json" <<JSON
{
  "defaultProvider": "lab",
  "defaultModel": "mock",
  "compaction": { "keepRecentTokens": 1 }
}
JSON

variables+=(PI_OFFLINE=1)
launch pi "$@"
