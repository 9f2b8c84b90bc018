#!/bin/sh
# Log every event and its verdict as a line of JSON.
# tenter: lock=audit payload=stdin
# The files hold prompts and commands, and nothing deletes them.

folder=${XDG_STATE_HOME:-$HOME/.local/state}/tenter-audit

[ -z "$TENTER_REHEARSAL" ] || exit 0
# These only repeat what other events say.
case $1 in status_change | agent_run_start | agent_idle | api_response) exit 0 ;; esac

umask 077
mkdir -p "$folder" && tenter get --brief >>"$folder/${3%%T*}.jsonl"
