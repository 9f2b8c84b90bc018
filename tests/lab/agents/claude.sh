#!/usr/bin/env bash
# Runs Claude Code against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

key=lab-dummy-key
mkdir -p "$home/.claude"

# Pre-answer the first-run dialogs, keeping whatever the file already holds.
python3 - "${CLAUDE_CONFIG_DIR:-$home}/.claude.json" "$(pwd -P)" "$key" "${LAB_TRUST:-1}" <<'PY'
import json
import sys
from pathlib import Path

name, cwd, key, trust = sys.argv[1:]
path = Path(name)
state = json.loads(path.read_text()) if path.exists() else {}
before = json.dumps(state)
state["hasCompletedOnboarding"] = True
state["customApiKeyResponses"] = {"approved": [key], "rejected": []}
if trust != "0":
    state.setdefault("projects", {}).setdefault(cwd, {})["hasTrustDialogAccepted"] = True
if json.dumps(state) != before:
    path.write_text(json.dumps(state, indent=2))
PY

variables+=(
    "CLAUDE_CODE_TMPDIR=$home/tmp"
    "XDG_RUNTIME_DIR=$home/tmp"
    "ANTHROPIC_BASE_URL=http://127.0.0.1:$port"
    "ANTHROPIC_API_KEY=$key"
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
    DISABLE_AUTOUPDATER=1
)
# The mock cannot answer auto mode's safety check, so start in manual mode.
launch claude --permission-mode default "$@"
