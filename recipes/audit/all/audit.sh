#!/bin/sh
# Log every event and its verdict as a line of JSON.
# Secrets are hidden, and `keep` and `max_size` of the history apply.

[ -z "$TENTER_REHEARSAL" ] || exit 0
# These only repeat what other events say.
case $1 in status_change | agent_run_start | agent_idle | api_response) exit 0 ;; esac

exec tenter history --append-to "${XDG_STATE_HOME:-$HOME/.local/state}/tenter-audit"
