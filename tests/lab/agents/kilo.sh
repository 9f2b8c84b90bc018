#!/usr/bin/env bash
# Runs Kilo against the scripted model. See common.sh for the usage.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

agent=kilo
# When its snapshots start slowly, as on a busy machine, it opens a dialog about them.
snapshot=false
# It asks about most commands unless told otherwise. A test that passes this variable on overrides
# it.
variables+=('KILO_PERMISSION={"bash": "allow"}')
source "$(dirname "$0")/opencode-family.sh"
