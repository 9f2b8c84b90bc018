#!/usr/bin/env bash
# Runs Gemini CLI against mock/gemini.py. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

dir=${GEMINI_CLI_HOME:-$home}/.gemini
mkdir -p "$dir"

python3 - "$dir" "${LAB_TRUST:-1}" <<'EOF'
import json, os, sys

def fill(target, defaults):
    for key, value in defaults.items():
        if isinstance(target.setdefault(key, value), dict) and isinstance(value, dict):
            fill(target[key], value)

def complete(name, defaults):
    path = os.path.join(sys.argv[1], name)
    text = open(path).read() if os.path.exists(path) else "{}"
    try:
        data = json.loads(text)
    except ValueError:
        print(f"gemini.sh: {path} is not plain JSON, leaving it as it is", file=sys.stderr)
        return
    fill(data, defaults)
    if data != json.loads(text):
        with open(path, "w") as file:
            json.dump(data, file, indent=2)

complete("settings.json", {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "model": {"name": "gemini-2.5-flash"},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
})
if sys.argv[2] != "0":
    complete("trustedFolders.json", {os.getcwd(): "TRUST_FOLDER"})
EOF

variables+=(GEMINI_API_KEY=dummy "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:$port")
launch gemini "$@"
