#!/usr/bin/env bash
# Runs OpenCode against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

agent=opencode
source "$(dirname "$0")/opencode-family.sh"
